// Deliveries as a list in time, each with its message and the reason for its outcome.
import { h } from "./dom.js";
import { brief, PLATFORMS } from "./format.js";
import { badge, hint, identifier, token, when } from "./parts.js";
import { explain } from "./reasons.js";

const STATUS_WORDS = { queued: "waiting" };

export const repeatsReason = (deliveries, index) =>
  ["status", "reason"].every((name) => deliveries[index][name] === deliveries[index - 1]?.[name]);

/** What became of one push. `isRepeat` leaves out an explanation that has just been given. */
export function outcome(view, delivery, { hasUser = false, isRepeat = false } = {}) {
  const { headline, detail } = explain(delivery);
  const address = [PLATFORMS[delivery.provider], delivery.environment === "sandbox" && " sandbox", " "];
  const device = delivery.device_id
    ? view.link(`devices/${delivery.device_id}`, [address, identifier(delivery.device_id)])
    : delivery.token && view.link("search", [address, token(delivery.token)], { q: delivery.token });
  return h(
    "div.outcome",
    h("div.line", badge(STATUS_WORDS[delivery.status] ?? delivery.status, delivery.status), h("span", headline)),
    !isRepeat && detail && hint(detail),
    h(
      "div.line.quiet",
      when(delivery.finished_at),
      delivery.next_attempt_at && h("span", "not before ", when(delivery.next_attempt_at)),
      hasUser && view.userLink(delivery.user),
      device,
      delivery.attempts > 1 && h("span", `${delivery.attempts} attempts`),
      delivery.received_at && h("span", "received ", when(delivery.received_at)),
      delivery.opened_at && h("span", "opened ", when(delivery.opened_at)),
      delivery.reason &&
        h(
          "details.technical",
          h("summary", delivery.reason),
          delivery.hint && h("p", delivery.hint),
          delivery.detail && h("p", h("q", delivery.detail)),
        ),
    ),
  );
}

/** `hasTitles` is false where the page has already said what the message is. */
export function timeline(view, deliveries, { hasTitles = true } = {}) {
  const entry = (delivery, index) => {
    const { notification_id: id, title, label } = delivery;
    return h(
      "li",
      { "data-word": delivery.status },
      hasTitles && h("strong", view.link(`notifications/${id}`, brief(title) ?? label ?? identifier(id))),
      outcome(view, delivery, { hasUser: true, isRepeat: repeatsReason(deliveries, index) }),
    );
  };
  return h("ol.timeline", deliveries.map(entry));
}
