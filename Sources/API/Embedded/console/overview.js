import { chart } from "./chart.js";
import { h } from "./dom.js";
import { badge, card, choices, code, duration, empty, heading, number, providerNames, STATUSES } from "./parts.js";

const PERIODS = { "1h": [1, "1m"], "24h": [24, "30m"], "7d": [168, "6h"], "30d": [720, "1d"] };

const figure = (name, value, note) =>
  h("div.card.figure", h("span.quiet", name), h("strong", value), h("span.quiet", note));

function firstPush(view) {
  const url = new URL(`v1/apps/${view.app.name}/notifications`, location.href);
  return [
    empty("Nothing was sent in this time", view.link("compose", "Compose a push"), ", or have your backend send one:"),
    code(`curl ${url} -H "Authorization: Bearer $KEY" \\\n  -d '{"to": {"users": ["u42"]}, "title": "Hello"}'`),
  ];
}

function providers(app) {
  return h(
    "ul.rows",
    app.health.map((route) =>
      h(
        "li",
        h(
          "div.line.spread",
          h("span", h("strong", providerNames[route.provider]), " ", route.environment),
          badge(route.state),
        ),
        route.hint && h("p.hint", h("strong", route.reason), " ", route.hint),
        route.detail && h("p.hint", h("q", route.detail)),
      )
    ),
  );
}

function reasons(view, stats) {
  if (!stats.reasons.length) {
    return empty("No failures", "Their reasons will be listed here, each with what to do about it.");
  }
  return h(
    "ul.rows",
    stats.reasons.slice(0, 6).map(({ reason, status, count, hint }) =>
      h(
        "li",
        h(
          "div.line.spread",
          h("span.line", view.link("deliveries", reason, { reason, status }), badge(status)),
          h("strong", number(count)),
        ),
        h("p.hint", hint),
      )
    ),
  );
}

export function overview(view) {
  const [hours, step] = PERIODS[view.query.period] ?? PERIODS["24h"];
  return view.live(5, async () => {
    const since = new Date(Date.now() - hours * 3600_000).toISOString();
    const [app, stats] = await Promise.all([view.api.describe(), view.api.get("stats", { since, step })]);
    const total = STATUSES.reduce((sum, status) => sum + stats.totals[status], 0);
    const share = (count) =>
      total
        ? `${(count / total).toLocaleString(undefined, { style: "percent", maximumFractionDigits: 1 })} of outcomes`
        : "none yet";
    return [
      heading(
        "Overview",
        choices(view, "period", Object.fromEntries(Object.keys(PERIODS).map((name) => [name, name])), "24h"),
      ),
      h(
        "div.figures",
        figure("Accepted", number(stats.totals.accepted), share(stats.totals.accepted)),
        figure("Failed", number(stats.totals.failed), share(stats.totals.failed)),
        figure("Waiting", number(app.queued), view.link("deliveries", "in the queue", { status: "queued" })),
        figure("Longest wait", duration(app.queue_oldest_seconds ?? 0), "of those that are due"),
      ),
      card("Outcomes", total ? chart(stats) : firstPush(view)),
      h("div.pair", card("Commonest reasons", reasons(view, stats)), card("Providers", providers(app))),
    ];
  });
}
