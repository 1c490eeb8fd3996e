// What reached the simulator of `martlet dev`.
import { call } from "./api.js";
import { banner } from "./compose.js";
import { h } from "./dom.js";
import { action, badge, card, code, empty, heading, token, when } from "./parts.js";

function words({ payload }) {
  const alert = payload?.aps?.alert ?? payload?.message?.notification ?? "Nothing is shown for this push.";
  const text = (value) => typeof value === "string" ? value : null;
  return { title: text(alert.title), subtitle: text(alert.subtitle), body: text(alert) ?? text(alert.body) };
}

export function inbox(view) {
  const entry = (push) =>
    h(
      "div.card.pair",
      h(
        "div.stack",
        banner(view.app.name, words(push)),
        h(
          "div.line.quiet",
          badge(push.status === 200 ? "accepted" : "failed"),
          push.reason,
          view.search(push.token, token(push.token)),
          h("span", `${push.provider} ${push.environment}`),
          when(push.received_at),
        ),
      ),
      code(push.payload),
    );
  return view.live(1, async () => {
    const { items } = await call("GET", "simulator/pushes", { query: { limit: 30 }, signal: view.signal });
    const nothing = empty(
      "Nothing has arrived",
      "The simulator plays Apple and Google. ",
      view.link("compose", "Send a push"),
      " to any made-up token of 64 hex digits, and it shows here.",
    );
    return [
      heading("Simulator inbox", action("Clear", () => call("DELETE", "simulator/pushes"))),
      items.length ? items.map(entry) : card(null, nothing),
    ];
  });
}
