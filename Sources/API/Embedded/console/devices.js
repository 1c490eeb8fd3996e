// The list of devices, and restoring those that were retired by mistake.
import { deviceBadges, devicePage } from "./device.js";
import { h, show } from "./dom.js";
import { PLATFORMS, ZONE } from "./format.js";
import {
  action,
  card,
  choices,
  confirmed,
  empty,
  field,
  heading,
  identifier,
  paged,
  table,
  token,
  when,
} from "./parts.js";

export function deviceTable(view, devices) {
  return table({
    "Device": (device) => view.link(`devices/${device.id}`, identifier(device.id)),
    "User": (device) => view.userLink(device.user),
    "Status": (device) => h("span.line", deviceBadges(device), device.reason),
    "Platform": ({ provider, environment, kind }) =>
      [PLATFORMS[provider], environment === "sandbox" && environment, kind !== "app" && kind].filter(Boolean).join(" "),
    "Token": (device) => token(device.token),
    "Last seen": (device) => when(device.registered_at),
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
    view.go(view.here({ restored: String(restored), cursor: "" }));
  };
  return card(
    "Retired by mistake?",
    h("div.tools", field("Reason", reason), field(`Since (optional, ${ZONE})`, since), action("Restore…", restore)),
  );
}

export async function devices(view, id) {
  if (id) return devicePage(view, id);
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
    status === "retired" && page.items.length > 0 && view.can("devices") && restorer(view, page.items),
    card(null, paged(view, page, (items) => deviceTable(view, items), nothing)),
  );
}
