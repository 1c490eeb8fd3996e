#include "unicode_shim.h"

#include <cstdlib>
#include <cstring>
#include <functional>
#include <memory>

#include <unicode/datefmt.h>
#include <unicode/numberformatter.h>
#include <unicode/plurrule.h>
#include <unicode/timezone.h>
#include <unicode/uloc.h>
#include <unicode/ustring.h>

using icu::number::NumberFormatter;

struct unicode_format {
    std::function<icu::UnicodeString(const char *, UErrorCode &)> write;
};

unicode_format *unicode_number_format(const char *tag, const char *currency) {
    UErrorCode status = U_ZERO_ERROR;
    auto numbers = NumberFormatter::withLocale(icu::Locale::forLanguageTag(tag, status)).sign(UNUM_SIGN_NEGATIVE);
    // A price is rounded as on a receipt, where ICU would round a half to even.
    if (*currency) numbers = numbers.unit(icu::CurrencyUnit(icu::StringPiece(currency), status)).roundingMode(UNUM_ROUND_HALFUP);
    if (U_FAILURE(status)) return nullptr;
    return new unicode_format{[numbers](const char *value, UErrorCode &status) {
        return numbers.formatDecimal(value, status).toString(status);
    }};
}

unicode_format *unicode_plural_format(const char *tag) {
    UErrorCode status = U_ZERO_ERROR;
    const icu::Locale locale = icu::Locale::forLanguageTag(tag, status);
    const std::shared_ptr<const icu::PluralRules> rules(icu::PluralRules::forLocale(locale, status));
    if (U_FAILURE(status)) return nullptr;
    // The category goes by the digits that are shown, so the number is rounded as it will be.
    return new unicode_format{[rules, numbers = NumberFormatter::withLocale(locale)](const char *value, UErrorCode &status) {
        return rules->select(numbers.formatDecimal(value, status), status);
    }};
}

unicode_format *unicode_time_format(const char *tag, bool is_date) {
    UErrorCode status = U_ZERO_ERROR;
    const icu::Locale locale = icu::Locale::forLanguageTag(tag, status);
    const std::shared_ptr<icu::DateFormat> times(is_date ? icu::DateFormat::createDateInstance(icu::DateFormat::kMedium, locale)
                                                         : icu::DateFormat::createTimeInstance(icu::DateFormat::kShort, locale));
    if (!times || U_FAILURE(status)) return nullptr;
    // The caller has added the offset, since ICU's own zones are older than the system's.
    times->setTimeZone(*icu::TimeZone::getGMT());
    return new unicode_format{[times](const char *value, UErrorCode &) {
        icu::UnicodeString text;
        return times->format(static_cast<UDate>(std::atoll(value)) * 1000, text);
    }};
}

void unicode_format_close(unicode_format *format) { delete format; }

long unicode_format_value(const unicode_format *format, const char *value, void *output, size_t room) {
    if (!format) return -1;
    UErrorCode status = U_ZERO_ERROR;
    const icu::UnicodeString text = format->write(value, status);
    int32_t length = 0;
    u_strToUTF8(static_cast<char *>(output), room, &length, text.getBuffer(), text.length(), &status);
    return U_SUCCESS(status) ? length : -1;
}

// ICU's own search for the closest locale would end at the machine's, and keep each name that it was asked for.
bool unicode_has_formats(const char *name) {
    for (int32_t place = 0; place < uloc_countAvailable(); place++) {
        if (std::strcmp(uloc_getAvailable(place), name) == 0) return true;
    }
    return false;
}
