// What the views share.
import { h, show } from "./dom.js";

export const STATUSES = ["accepted", "failed", "expired", "cancelled", "skipped"];

export const number = (value) => (value ?? 0).toLocaleString();
export const plural = (count, one, many = `${one}s`) => `${number(count)} ${count === 1 ? one : many}`;
export const badge = (word) => h("span.badge", { "data-word": word }, word);
export const card = (title, ...content) => h("section.card", title && h("h2", title), content);
export const heading = (title, ...tools) => h("div.heading", h("h1", title), h("div.tools", tools));
export const empty = (title, ...advice) => h("div.empty", h("strong", title), h("p", advice));
export const code = (value) =>
  h("pre", { tabindex: 0 }, typeof value === "string" ? value : JSON.stringify(value, null, 2));
export const token = (text) =>
  text && h("code", { title: text }, text.length > 20 ? `${text.slice(0, 8)}…${text.slice(-8)}` : text);

export function duration(seconds) {
  const [size, unit] = [[86400, "d"], [3600, "h"], [60, "min"]].find(([size]) => seconds >= size) ?? [1, "s"];
  return `${Math.floor(seconds / size)} ${unit}`;
}

export function when(time) {
  const form = { month: "short", day: "numeric", hour: "2-digit", minute: "2-digit", second: "2-digit" };
  return time && h("time", { datetime: time, title: time }, new Date(time).toLocaleString(undefined, form));
}

/** `columns` maps each heading to what its cell shows. On a phone the rows become cards. */
export function table(columns, items) {
  const entries = Object.entries(columns);
  const row = (item) =>
    h("tr", entries.map(([name, cell]) => h("td", { "data-label": name }, h("div", cell(item) ?? "–"))));
  return h(
    "table",
    h("thead", h("tr", entries.map(([name]) => h("th", { scope: "col" }, name)))),
    h("tbody", items.map(row)),
  );
}

/** Links that each set one parameter of the view's URL. */
export function choices(view, name, options, fallback = "") {
  const link = ([value, text]) =>
    h("a", {
      href: view.here({ [name]: value, cursor: "" }),
      "aria-current": (view.query[name] ?? fallback) === value && "true",
    }, text);
  return h("nav.choices", { "aria-label": name }, Object.entries(options).map(link));
}

export const older = (view, cursor) => cursor && h("p.more", h("a", { href: view.here({ cursor }) }, "Older →"));

/** A button that shows its own failure. */
export function action(text, work, kind = "") {
  const failure = h("span.error", { role: "alert" });
  const onclick = async ({ currentTarget: button }) => {
    button.disabled = true;
    show(failure);
    await work().catch((error) => show(failure, error.message));
    button.disabled = false;
  };
  return h("span.action", h(`button${kind}`, { type: "button", onclick }, text), failure);
}

/** Resolves to whether the answer was yes. */
export function confirmed(question, detail, yes) {
  const buttons = h(
    "form.tools",
    { method: "dialog" },
    h("button", { autofocus: true }, "Back"),
    h("button.primary", { value: "yes" }, yes),
  );
  const dialog = h("dialog", { "aria-label": question }, h("h2", question), h("p", detail), buttons);
  document.body.append(dialog);
  dialog.showModal();
  return new Promise((resolve) =>
    dialog.addEventListener("close", () => {
      dialog.remove();
      resolve(dialog.returnValue === "yes");
    })
  );
}

export function timeline(view, deliveries) {
  const entry = (delivery) =>
    h(
      "li",
      { "data-word": delivery.status },
      h(
        "div.line",
        badge(delivery.status),
        delivery.reason && h("strong", delivery.reason),
        h(
          "span.quiet",
          delivery.next_attempt_at && "next attempt ",
          when(delivery.finished_at ?? delivery.next_attempt_at),
        ),
      ),
      delivery.hint && h("p.hint", delivery.hint),
      delivery.detail && h("p.hint", h("q", delivery.detail)),
      h(
        "div.line.quiet",
        view.link(`notifications/${delivery.notification_id}`, delivery.notification_id),
        delivery.user && view.search(delivery.user),
        delivery.token && view.search(delivery.token, token(delivery.token)),
        delivery.provider && h("span", [delivery.provider, delivery.environment].join(" ")),
        delivery.attempts > 1 && h("span", `${delivery.attempts} attempts`),
        delivery.received_at && h("span", "received ", when(delivery.received_at)),
        delivery.opened_at && h("span", "opened ", when(delivery.opened_at)),
      ),
    );
  return h("ol.timeline", deliveries.map(entry));
}

export const providerNames = { apns: "APNs", fcm: "FCM", webpush: "Web Push" };
