import { h, svg } from "./dom.js";
import {
  action,
  badge,
  card,
  choices,
  code,
  confirmed,
  empty,
  heading,
  number,
  older,
  STATUSES,
  table,
  timeline,
  when,
} from "./parts.js";

const percent = (share) => share.toLocaleString(undefined, { style: "percent", maximumFractionDigits: 1 });

function progress({ counts }) {
  let x = 0;
  const parts = STATUSES.filter((status) => counts[status]).map((status) =>
    svg("rect", { x: (x += counts[status]) - counts[status], width: counts[status], height: 1, "data-word": status })
  );
  const box = { class: "progress", viewBox: `0 0 ${counts.total || 1} 1`, preserveAspectRatio: "none", role: "img" };
  return svg(
    "svg",
    { ...box, "aria-label": `${counts.total - counts.queued} of ${counts.total} have an outcome` },
    parts,
  );
}

function cancel(view, { id, status }) {
  const work = async () => {
    if (
      !await confirmed("Cancel this notification?", "Pushes that have already left cannot be called back.", "Cancel it")
    ) return;
    await view.api.change("POST", `notifications/${id}/cancel`);
    view.reload();
  };
  return ["scheduled", "sending"].includes(status) && action("Cancel…", work);
}

export function notificationTable(view, items) {
  return table({
    "Notification": (item) => view.link(`notifications/${item.id}`, item.label ?? item.id),
    "Status": (item) => badge(item.status),
    "Time": (item) => when(item.scheduled_for ?? item.created_at),
    "Progress": progress,
    "Accepted": ({ counts }) => `${number(counts.accepted)} of ${number(counts.total)}`,
  }, items);
}

async function detail(view, id) {
  const [item, log, waiting] = await Promise.all([
    view.api.get(`notifications/${id}`),
    view.api.list("deliveries", { notification: id }, 20),
    view.api.list("deliveries", { notification: id, status: "queued" }, 5),
  ]);
  const count = (status) =>
    h(
      "a",
      { href: view.url("deliveries", { notification: id, status }), "data-word": status },
      `${status} ${number(item.counts[status])}`,
    );
  const history = waiting.items.concat(log.items);
  const nothing = item.status === "scheduled"
    ? empty("Not started", "Its audience is read when it starts.")
    : item.coverage < 1
    ? empty("No deliveries", "Not all of its audience has been read.")
    : empty("No recipients", "No active device was in its audience.");
  return [
    heading([item.label ?? item.id, " ", badge(item.status)], cancel(view, item)),
    card(
      null,
      progress(item),
      h("div.legend", [...STATUSES, "queued"].map(count)),
      h(
        "div.line.quiet",
        h("span", "Posted ", when(item.created_at)),
        item.scheduled_for && h("span", "Scheduled for ", when(item.scheduled_for)),
        item.finished_at && h("span", "Finished ", when(item.finished_at)),
        item.coverage < 1 && item.status !== "scheduled" && h("span", `${percent(item.coverage)} of the audience read`),
        item.request?.track &&
          h("span", `${number(item.receipts.received)} received, ${number(item.receipts.opened)} opened`),
      ),
    ),
    h(
      "div.pair",
      card("Latest deliveries", history.length ? timeline(view, history) : nothing),
      card("Request", code(item.request)),
    ),
  ];
}

export function notifications(view, id) {
  if (id) return view.live(1, () => detail(view, id));
  const { status, cursor } = view.query;
  return view.live(2, async () => {
    const page = await view.api.list("notifications", { status, cursor });
    const nothing = empty("No notifications", view.link("compose", "Compose one"), ", and watch it go out here.");
    return [
      heading(
        "Notifications",
        choices(view, "status", {
          "": "all",
          scheduled: "scheduled",
          sending: "sending",
          done: "done",
          cancelled: "cancelled",
        }),
      ),
      card(null, page.items.length ? notificationTable(view, page.items) : nothing, older(view, page.cursor)),
    ];
  });
}
