// The search box's page. The text is tried as everything that it could be, and the gateway refuses what it cannot be.
import { NOTHING, unless, userPath } from "./api.js";
import { deviceTable } from "./devices.js";
import { h, show } from "./dom.js";
import { notificationTable } from "./notifications.js";
import { card, empty, heading, paged } from "./parts.js";
import { timeline } from "./timeline.js";

export async function search(view) {
  const { q = "", cursor } = view.query;
  if (!q) {
    const advice = "Type a user's id, a token in any spelling, a label, or one of Martlet's ids.";
    return show(view.main, card(null, empty("Search", advice)));
  }
  show(view.main, h("p.quiet", "Searching…"));
  const list = (path, query, limit) => unless([422], view.api.list(path, query, limit), NOTHING);
  const find = async (path) => await unless([404, 422], view.api.get(path()), null);
  const [user, userLog, device, notification, held, labelled, waiting, log] = await Promise.all([
    unless([422], find(() => userPath(q)), null),
    list("deliveries", { user: q }, 1),
    /^d_\w+$/.test(q) && find(() => `devices/${q}`),
    /^n_\w+$/.test(q) && find(() => `notifications/${q}`),
    list("devices", { token: q }),
    list("notifications", { label: q }),
    cursor ? NOTHING : list("deliveries", { token: q, status: "queued" }),
    list("deliveries", { token: q, cursor }),
  ]);
  if (device) return location.replace(view.url(`devices/${q}`));
  if (notification) return location.replace(view.url(`notifications/${q}`));

  const isUser = Boolean(user) || userLog.items.length > 0;
  const history = { items: waiting.items.concat(log.items), cursor: log.cursor };
  const isOther = [held, labelled, history].some((page) => page.items.length > 0);
  if (isUser && !isOther) return location.replace(view.url("users", { id: q }));

  const nothing = empty(
    "Nothing found",
    "No device is registered for it, and nothing was sent to it. Check the spelling, and that this is the right app. ",
    view.link("users", "Open it as a user's id", { id: q }),
    ".",
  );
  show(
    view.main,
    heading(h("span.id", { title: q }, "Results for ", h("q", q))),
    isUser && card("User", view.userLink(q)),
    held.items.length > 0 && card("Devices", deviceTable(view, held.items)),
    labelled.items.length > 0 && card("Notifications", notificationTable(view, labelled.items)),
    (history.items.length > 0 || !isOther) &&
      card(isOther && "Deliveries", paged(view, history, (items) => timeline(view, items), nothing)),
  );
}
