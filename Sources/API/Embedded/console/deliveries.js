// The delivery log.
import { h, show } from "./dom.js";
import { card, choices, empty, heading, identifier, paged, STATUSES } from "./parts.js";
import { timeline } from "./timeline.js";

export async function deliveries(view) {
  const { status, reason, notification, cursor } = view.query;
  const log = await view.api.list("deliveries", { status, reason, notification, cursor });
  const words = Object.fromEntries(STATUSES.map((word) => [word, word]));
  const nothing = empty("No deliveries", "There is one for each recipient of each notification.");
  show(
    view.main,
    heading("Deliveries", choices(view, "status", { "": "finished", ...words, queued: "waiting" })),
    (reason || notification) &&
      h(
        "p.line.quiet",
        notification && h("span", "Of ", view.link(`notifications/${notification}`, identifier(notification))),
        reason && h("span", `With the reason ${reason}`),
        view.link("deliveries", "Show all", { status }),
      ),
    card(null, paged(view, log, (items) => timeline(view, items), nothing)),
  );
}
