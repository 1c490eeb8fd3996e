#include "civil_time.h"

#include <cctz/time_zone.h>

struct civil_zone {
    cctz::time_zone zone;
};

static const cctz::civil_day epoch(1970, 1, 1);

int64_t civil_day_of(int64_t year, int64_t month, int64_t day) { return cctz::civil_day(year, month, day) - epoch; }

civil_date civil_date_of(int64_t day) {
    const cctz::civil_day date = epoch + day;
    return {date.year(), date.month(), date.day()};
}

civil_zone *civil_zone_load(const char *name) {
    cctz::time_zone zone;
    return cctz::load_time_zone(name, &zone) ? new civil_zone{zone} : nullptr;
}

civil_zone *civil_zone_fixed(int offset) { return new civil_zone{cctz::fixed_time_zone(cctz::seconds(offset))}; }

void civil_zone_free(civil_zone *zone) { delete zone; }

int civil_offset_at(const civil_zone *zone, int64_t unix_time) {
    return zone->zone.lookup(cctz::time_point<cctz::seconds>(cctz::seconds(unix_time))).offset;
}

int64_t civil_unix_time_of(const civil_zone *zone, int64_t local_time) {
    return zone->zone.lookup(cctz::civil_second(epoch) + local_time).pre.time_since_epoch().count();
}
