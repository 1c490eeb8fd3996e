// "Why did this user get no push?"
import { deviceTable } from "./devices.js";
import { h, show } from "./dom.js";
import { notificationTable } from "./notifications.js";
import { card, choices, empty, heading, older, STATUSES, timeline } from "./parts.js";

const NOTHING = { items: [], cursor: null };

/** The text is tried as everything that it could be. The gateway refuses what it cannot be. */
const unless = (statuses, promise, otherwise) =>
  promise.catch((error) => statuses.includes(error.status) ? otherwise : Promise.reject(error));

export async function search(view) {
  const { q = "", cursor } = view.query;
  if (!q) {
    return show(
      view.main,
      card(null, empty("Search", "Type a user's id, a token in any spelling, a label, or one of Martlet's ids.")),
    );
  }
  show(view.main, h("p.quiet", "Searching…"));
  const list = (path, query) => unless([422], view.api.list(path, query), NOTHING);
  const one = async (path, pattern) => pattern.test(q) ? await unless([404], view.api.get(`${path}/${q}`), []) : [];
  const [owned, held, device, labelled, notification] = await Promise.all([
    list("devices", { user: q }),
    list("devices", { token: q }),
    one("devices", /^d_\w+$/),
    list("notifications", { label: q }),
    one("notifications", /^n_\w+$/),
  ]);
  const [devices, notifications] = [owned.items.concat(held.items, device), labelled.items.concat(notification)];

  // One list of deliveries can be paged, so it is that of the first reading that finds any.
  let [waiting, log] = [NOTHING, NOTHING];
  for (const filter of ["notification", "device", "token", "user"]) {
    [waiting, log] = await Promise.all([
      cursor ? NOTHING : list("deliveries", { [filter]: q, status: "queued" }),
      list("deliveries", { [filter]: q, cursor }),
    ]);
    if (waiting.items.length || log.items.length) break;
  }
  const history = waiting.items.concat(log.items);
  const advice = devices.length
    ? "No notification has reached these devices. Check that the backend sends to this user, or to a topic that they follow."
    : "No device is registered for it, and nothing was sent to it. Check that the app registers its token with exactly this id, and that this is the right app.";
  show(
    view.main,
    heading(["Results for ", h("q", q)]),
    devices.length > 0 && card("Devices", deviceTable(view, devices)),
    notifications.length > 0 && card("Notifications", notificationTable(view, notifications)),
    (history.length > 0 || !notifications.length) &&
      card(
        "Deliveries",
        history.length ? timeline(view, history) : empty("Nothing in the log", advice),
        older(view, log.cursor),
      ),
  );
}

export async function deliveries(view) {
  const { status, reason, notification, cursor } = view.query;
  const log = await view.api.list("deliveries", { status, reason, notification, cursor });
  const words = Object.fromEntries([...STATUSES, "queued"].map((word) => [word, word]));
  show(
    view.main,
    heading(
      ["Deliveries", reason && ` · ${reason}`, notification && ` · ${notification}`],
      choices(view, "status", { "": "all", ...words }),
    ),
    card(
      null,
      log.items.length
        ? timeline(view, log.items)
        : empty("No deliveries", "There is one for each recipient of each notification, once it has an outcome."),
      older(view, log.cursor),
    ),
  );
}
