import { h, show } from "./dom.js";
import { action, badge, card, choices, confirmed, empty, heading, older, table, token, when } from "./parts.js";

const alertsAreOff = ({ settings }) =>
  ["denied", "not_determined"].includes(settings?.authorization) || settings?.alert === false;

export function deviceTable(view, devices) {
  return table({
    "Token": (device) => view.search(device.id, token(device.token)),
    "User": (device) => device.user && view.search(device.user),
    "Status": (device) =>
      h("span.line", badge(device.status), device.reason, alertsAreOff(device) && badge("alerts off")),
    "Goes to": (device) =>
      [device.provider, device.environment, device.kind !== "app" && device.kind].filter(Boolean).join(" "),
    "Topics": (device) => device.topics.join(", ") || null,
    "Registered": (device) => when(device.registered_at),
  }, devices);
}

function restorer(view, retired) {
  const reason = h("select", [...new Set(retired.map((device) => device.reason))].map((word) => h("option", word)));
  const since = h("input", { type: "datetime-local" });
  const restore = async () => {
    const detail = `Every device that was retired as ${reason.value}${
      since.value && " since then"
    } will get pushes again.`;
    if (!await confirmed("Restore these devices?", detail, "Restore")) return;
    const body = { reason: reason.value, since: since.value ? new Date(since.value).toISOString() : null };
    const { restored } = await view.api.change("POST", "devices/restore", { body });
    location.hash = view.here({ restored: String(restored), cursor: "" });
  };
  return card(
    "Retired by mistake?",
    h("div.tools", h("label", "Reason", reason), h("label", "Since (optional)", since), action("Restore…", restore)),
  );
}

export async function devices(view) {
  const { status, cursor, restored } = view.query;
  const page = await view.api.list("devices", { status, cursor });
  const nothing = status === "retired"
    ? empty("No retired devices", "A device is retired when its provider says that the token is no longer good.")
    : empty(
      "No devices yet",
      "Have the app register its token, or move in from another service with ",
      h("code", "martlet import FILE"),
      ".",
    );
  show(
    view.main,
    heading("Devices", choices(view, "status", { "": "all", active: "active", retired: "retired" })),
    restored && h("p.notice", { role: "status" }, `Restored ${Number(restored)}.`),
    status === "retired" && page.items.length > 0 && restorer(view, page.items),
    card(null, page.items.length ? deviceTable(view, page.items) : nothing, older(view, page.cursor)),
  );
}
