// The lists of notifications. A campaign goes to topics or to everyone, and a single send to named recipients.
import { h } from "./dom.js";
import { brief, number } from "./format.js";
import { card, choices, empty, heading, identifier, paged, table, when } from "./parts.js";
import { progress, statusBadge } from "./progress.js";

const FILTERS = { "": "all", scheduled: "scheduled", sending: "sending", done: "done", cancelled: "cancelled" };

/** A message's text in a table. It links to the notification if it has an `id`. */
export function messageCell(view, { id, title, body, label, purpose }) {
  const name = brief(title ?? body) ?? label ?? identifier(id) ?? "No text";
  return h(
    "div.message",
    h("strong", id ? view.link(`notifications/${id}`, name) : name),
    title && body ? h("span", brief(body)) : null,
    h("span.quiet", [purpose, label !== name && label].filter(Boolean).join(" · ")),
  );
}

export function notificationTable(view, items) {
  return table({
    "Message": (item) => messageCell(view, item),
    "Status": statusBadge,
    "Time": (item) => when(item.scheduled_for ?? item.created_at),
    "Sent by": (item) => item.sent_by && h("span.id", item.sent_by),
    "Progress": progress,
    "Accepted": ({ counts }) => number(counts.accepted),
  }, items);
}

function listPage(view, title, broadcast, nothing) {
  const { status, cursor } = view.query;
  return view.live(3, async () => {
    const page = await view.api.list("notifications", { broadcast, status, cursor });
    const compose = view.can("send") && broadcast === "true" &&
      view.button("compose", "New campaign", { audience: "all" });
    return [
      heading(title, choices(view, "status", FILTERS), compose),
      card(null, paged(view, page, (items) => notificationTable(view, items), nothing)),
    ];
  });
}

export const campaigns = (view) =>
  listPage(view, "Campaigns", "true", empty("No campaigns", "A campaign is a message to a topic or to everyone."));

export const messages = (view) =>
  listPage(view, "Single sends", "false", empty("No single sends", "These are messages to named users or devices."));
