// How often a schedule fires, in words.
import { duration, number } from "./format.js";

const DAYS = ["Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday"];

/** Maps the weekday field of a cron line to its meaning. */
export const WEEKDAYS = {
  "*": "Every day",
  "MON-FRI": "Every weekday",
  ...Object.fromEntries(DAYS.map((day) => [day.slice(0, 3).toUpperCase(), `Every ${day}`])),
};

/** A cron line that is not a plain daily or weekly one is given as it is. */
export function describeRepeat({ cron, every, time_zone }) {
  if (!cron) {
    const unit = [86400, 3600, 60].find((size) => every >= size);
    return `Every ${every % unit === 0 ? duration(every) : `${number(every)} s`}`;
  }
  const [, minute, hour, weekday] = cron.match(/^(\d+) (\d+) \* \* (\S+)$/) ?? [];
  const days = WEEKDAYS[weekday?.toUpperCase()];
  const words = days ? `${days} at ${hour.padStart(2, "0")}:${minute.padStart(2, "0")}` : cron;
  return `${words} (${time_zone ?? "UTC"})`;
}
