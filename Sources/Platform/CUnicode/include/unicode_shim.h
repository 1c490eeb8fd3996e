// The few things that Martlet asks of ICU, whose own names carry its version, which Swift cannot follow.
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct unicode_decoder unicode_decoder;
typedef struct {
    char language[12], script[8], region[8];
} unicode_locale;

// The name of the encoding whose byte order mark the text starts with, or null.
const char *unicode_signature(const void *text, size_t length, int *mark_length);

unicode_decoder *unicode_decoder_open(const char *encoding);
void unicode_decoder_close(unicode_decoder *decoder);
// Converts the next piece to UTF-8. Returns the length of the output, or -1 for bytes that are not of the encoding.
long unicode_decode(unicode_decoder *decoder, const void *piece, size_t length, bool is_last, void *output, size_t room);

// A language tag with its old codes replaced, and with its likely script and region if `fills_in`.
bool unicode_read_locale(const char *tag, bool fills_in, unicode_locale *locale);
// The place of the closest among tags that have commas between them, or -1 if none is close.
int unicode_closest_locale(const char *wanted, const char *tags);

// One way of writing a value in one locale. It never changes, so threads may share it.
typedef struct unicode_format unicode_format;
// These give null if ICU fails. `currency` is an ISO 4217 code, or empty for a plain number.
unicode_format *unicode_number_format(const char *tag, const char *currency);
unicode_format *unicode_plural_format(const char *tag);
unicode_format *unicode_time_format(const char *tag, bool is_date);
void unicode_format_close(unicode_format *format);
// `value` is a decimal number: for a time, the seconds since the wall clock showed 1970. A plural gives its category.
// Returns the length of the output in UTF-8, or -1 if ICU fails or it does not fit.
long unicode_format_value(const unicode_format *format, const char *value, void *output, size_t room);
// Whether ICU has formats for just this locale, which is spelled as in zh_Hant_TW.
bool unicode_has_formats(const char *name);

// 1 for a letter that runs from left to right, -1 for one that runs the other way, and 0 for any other character.
int unicode_direction(uint32_t character);

#ifdef __cplusplus
}
#endif
