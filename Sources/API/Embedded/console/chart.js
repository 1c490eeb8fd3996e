import { h, svg } from "./dom.js";
import { dateAndTime, number, ZONE } from "./format.js";
import { STATUSES } from "./parts.js";

/** The next of 2, 4, 6, 8 or 10 times a power of ten, so that the middle line has a round value too. */
function ceiling(value) {
  const power = 10 ** Math.floor(Math.log10(Math.max(value, 1)));
  return [2, 4, 6, 8, 10].map((factor) => factor * power).find((top) => top >= value);
}

/** Stacked bars. The labels are HTML, so that they keep their size at any width. */
export function chart({ items, step, totals }) {
  const top = ceiling(Math.max(...items.map((item) => STATUSES.reduce((sum, status) => sum + item[status], 0))));
  const form = step >= 6 * 3600 ? { month: "short", day: "numeric" } : { hour: "2-digit", minute: "2-digit" };
  const counts = (item) =>
    STATUSES.filter((status) => item[status]).map((status) => `${number(item[status])} ${status}`).join(", ");
  const bar = (item, index) => {
    let y = 100;
    const parts = STATUSES.filter((status) => item[status]).map((status) => {
      const height = Math.max(item[status] / top * 100, 0.6);
      return svg("rect", { x: index + 0.12, y: y -= height, width: 0.76, height, "data-word": status });
    });
    return svg(
      "g",
      {},
      svg("title", {}, `${dateAndTime(item.time)}: ${counts(item) || "nothing"}`),
      svg("rect", { x: index, y: 0, width: 1, height: 100, class: "slot" }),
      parts,
    );
  };
  const marks = [0, 0.25, 0.5, 0.75, 1].map((share) => items[Math.round(share * (items.length - 1))]);
  return h(
    "div.chart",
    h(
      "div.scale",
      [top, top / 2, 0].map((value) => h("span", value.toLocaleString(undefined, { notation: "compact" }))),
    ),
    svg(
      "svg",
      {
        viewBox: `0 0 ${items.length} 100`,
        preserveAspectRatio: "none",
        role: "img",
        "aria-label": `Outcomes over time: ${counts(totals)}`,
      },
      [0, 50, 100].map((y) => svg("line", { x1: 0, x2: items.length, y1: y, y2: y })),
      items.map(bar),
    ),
    h("div.times", marks.map((item) => h("span", new Date(item.time).toLocaleString(undefined, form)))),
    h(
      "div.legend",
      STATUSES.map((status) => h("span", { "data-word": status }, `${status} ${number(totals[status])}`)),
      h("small.quiet", `Times in ${ZONE}`),
    ),
  );
}
