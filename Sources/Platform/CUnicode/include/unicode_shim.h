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

// 1 for a letter that runs from left to right, -1 for one that runs the other way, and 0 for any other character.
int unicode_direction(uint32_t character);

#ifdef __cplusplus
}
#endif
