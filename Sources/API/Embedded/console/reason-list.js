// The commonest reasons for which pushes were not sent, each leading to its deliveries.
import { h } from "./dom.js";
import { number } from "./format.js";
import { badge, hint } from "./parts.js";
import { explain } from "./reasons.js";

const MOST = 6;

/** Adds up entries with the same status and reason, commonest first. An entry without a `count` is one delivery. */
export function tally(entries) {
  const totals = new Map();
  for (const { status, reason, hint, count = 1 } of entries) {
    const name = `${status} ${reason}`;
    totals.set(name, { status, reason, hint, count: count + (totals.get(name)?.count ?? 0) });
  }
  return [...totals.values()].sort((one, other) => other.count - one.count);
}

/** `filter` narrows the deliveries that each reason links to. */
export function reasonList(view, entries, filter = {}) {
  const row = (entry) => {
    const { status, reason, count } = entry;
    const { headline, detail } = explain(entry);
    return h(
      "li",
      h(
        "div.line.spread.counted",
        h("span.line", view.link("deliveries", headline, { ...filter, status, reason }), badge(status)),
        h("strong", number(count)),
      ),
      hint(detail, " ", h("code", reason)),
    );
  };
  return h("ul.rows", tally(entries).slice(0, MOST).map(row));
}
