// cctz's calendar and time zones, for Swift. Local times are seconds since a clock showed 1970-01-01T00:00.
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct civil_zone civil_zone;
typedef struct {
    int64_t year;
    int month, day;
} civil_date;

// Days count from 1970-01-01. A month or a day that is out of range runs on into the next.
int64_t civil_day_of(int64_t year, int64_t month, int64_t day);
civil_date civil_date_of(int64_t day);

// Null if the name has no zone. cctz remembers every name that it is asked for, so pass only those of files that exist.
civil_zone *civil_zone_load(const char *name);
civil_zone *civil_zone_fixed(int offset);
void civil_zone_free(civil_zone *zone);

// In seconds east of UTC.
int civil_offset_at(const civil_zone *zone, int64_t unix_time);
// By the offset before the change, for a local time that is skipped or repeated.
int64_t civil_unix_time_of(const civil_zone *zone, int64_t local_time);

#ifdef __cplusplus
}
#endif
