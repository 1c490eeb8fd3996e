import { h } from "./dom.js";
import { action, card, code, confirmed, empty, heading, number, older, table, when } from "./parts.js";

const EXAMPLE = `POST …/schedules
{"cron": "0 9 * * MON", "time_zone": "Europe/Paris",
 "notification": {"to": {"topics": ["news"]}, "body": "This week"}}`;

export function schedules(view) {
  const remove = (id) => async () => {
    if (!await confirmed("Delete this schedule?", "It will not send again.", "Delete")) return;
    await view.api.change("DELETE", `schedules/${id}`);
    view.reload();
  };
  const columns = {
    "Sends": ({ notification, id }) => notification.label ?? notification.title ?? notification.body ?? id,
    "Repeats": (item) =>
      item.cron ? [h("code", item.cron), ` ${item.time_zone ?? "UTC"}`] : `every ${number(item.every)} s`,
    "Next": (item) => when(item.next_at),
    "Last": (item) =>
      item.last_notification_id && view.link(`notifications/${item.last_notification_id}`, item.last_notification_id),
    "Action": (item) => action("Delete…", remove(item.id)),
  };
  return view.live(5, async () => {
    const page = await view.api.list("schedules", { cursor: view.query.cursor });
    const nothing = [
      empty("No schedules", "A schedule sends a notification again and again. A backend makes one like this:"),
      code(EXAMPLE),
    ];
    return [
      heading("Schedules"),
      card(null, page.items.length ? table(columns, page.items) : nothing, older(view, page.cursor)),
    ];
  });
}
