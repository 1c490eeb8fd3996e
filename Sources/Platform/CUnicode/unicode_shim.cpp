#include "unicode_shim.h"

#include <cstdio>
#include <sstream>
#include <string>

#include <unicode/localematcher.h>
#include <unicode/locid.h>
#include <unicode/uchar.h>
#include <unicode/ucnv.h>

struct unicode_decoder {
    icu::LocalUConverterPointer source, target;
    // ICU converts by way of UTF-16, and keeps here what it has not yet passed on.
    UChar pivot[1024];
    UChar *pivot_source = pivot, *pivot_target = pivot;
};

const char *unicode_signature(const void *text, size_t length, int *mark_length) {
    UErrorCode status = U_ZERO_ERROR;
    return ucnv_detectUnicodeSignature(static_cast<const char *>(text), length < 8 ? length : 8, mark_length, &status);
}

unicode_decoder *unicode_decoder_open(const char *encoding) {
    UErrorCode status = U_ZERO_ERROR;
    auto *decoder = new unicode_decoder;
    decoder->source.adoptInstead(ucnv_open(encoding, &status));
    decoder->target.adoptInstead(ucnv_open("UTF-8", &status));
    ucnv_setToUCallBack(decoder->source.getAlias(), UCNV_TO_U_CALLBACK_STOP, nullptr, nullptr, nullptr, &status);
    return decoder;  // After a failure it has no converters, and `unicode_decode` fails.
}

void unicode_decoder_close(unicode_decoder *decoder) { delete decoder; }

long unicode_decode(unicode_decoder *decoder, const void *piece, size_t length, bool is_last, void *output, size_t room) {
    UErrorCode status = U_ZERO_ERROR;
    const char *source = length ? static_cast<const char *>(piece) : "";
    char *start = static_cast<char *>(output), *target = start;
    ucnv_convertEx(decoder->target.getAlias(), decoder->source.getAlias(), &target, start + room, &source,
                   source + length, decoder->pivot, &decoder->pivot_source, &decoder->pivot_target,
                   std::end(decoder->pivot), false, is_last, &status);
    return U_SUCCESS(status) ? target - start : -1;
}

bool unicode_read_locale(const char *tag, bool fills_in, unicode_locale *locale) {
    UErrorCode status = U_ZERO_ERROR;
    icu::Locale read = icu::Locale::forLanguageTag(tag, status);
    read.canonicalize(status);
    if (fills_in) read.addLikelySubtags(status);
    if (U_FAILURE(status)) return false;
    std::snprintf(locale->language, sizeof locale->language, "%s", read.getLanguage());
    std::snprintf(locale->script, sizeof locale->script, "%s", read.getScript());
    std::snprintf(locale->region, sizeof locale->region, "%s", read.getCountry());
    return true;
}

int unicode_closest_locale(const char *wanted, const char *tags) {
    UErrorCode status = U_ZERO_ERROR;
    icu::LocaleMatcher::Builder builder;
    std::istringstream list(tags);
    for (std::string tag; std::getline(list, tag, ',');) {
        builder.addSupportedLocale(icu::Locale::forLanguageTag(tag, status));
    }
    const icu::Locale desired = icu::Locale::forLanguageTag(wanted, status);
    const icu::LocaleMatcher matcher = builder.build(status);
    const int place = matcher.getBestMatchResult(desired, status).getSupportedIndex();
    return U_SUCCESS(status) ? place : -1;
}

int unicode_direction(uint32_t character) {
    const UCharDirection direction = u_charDirection(character);
    return direction == U_LEFT_TO_RIGHT ? 1 : direction == U_RIGHT_TO_LEFT || direction == U_RIGHT_TO_LEFT_ARABIC ? -1 : 0;
}
