// A user's purposes and quiet hours, which a key with the scope `devices` may change.
import { userPath } from "./api.js";
import { h } from "./dom.js";
import { action, card, facts, field, hint, select } from "./parts.js";

const CHOICES = { null: "The app's default", true: "On", false: "Off" };

export function preferencesCard(view, user, purposes) {
  const choiceOf = (name) => String(Object.hasOwn(user.preferences, name) ? user.preferences[name] : null);
  const hours = user.quiet_hours;
  if (!view.can("devices")) {
    const rows = purposes.map(({ name, required }) => [name, required ? "Always on" : CHOICES[choiceOf(name)]]);
    const quiet = hours ? `${hours.from} to ${hours.to}, in their time zone` : "The app's own";
    return card("Preferences", facts({ ...Object.fromEntries(rows), "Quiet hours": quiet }));
  }

  const controls = new Map(purposes.map(({ name, required }) => [
    name,
    required ? select({ disabled: true }, { [choiceOf(name)]: "Always on" }) : select({}, CHOICES, choiceOf(name)),
  ]));
  const from = h("input", { type: "time", value: hours?.from });
  const to = h("input", { type: "time", value: hours?.to });

  // Only what was changed here is sent, so that a choice that the user has made meanwhile stays.
  async function save() {
    const changed = [...controls].filter(([name, control]) => control.value !== choiceOf(name));
    const body = { preferences: Object.fromEntries(changed.map(([name, { value }]) => [name, JSON.parse(value)])) };
    if (Boolean(from.value) !== Boolean(to.value)) throw new Error("Give both ends of the quiet hours, or neither.");
    if (from.value !== (hours?.from ?? "") || to.value !== (hours?.to ?? "")) {
      body.quiet_hours = from.value ? { from: from.value, to: to.value } : null;
    }
    await view.api.change("PATCH", userPath(user.id), { body });
    view.go(view.here({ saved: "1" }));
  }

  return card(
    "Preferences",
    h("div.settings", [...controls].map(([name, control]) => field(name, control))),
    h("div.columns", field("Quiet from", from), field("Quiet until", to)),
    hint("In the user's time zone. Leave both empty for the app's own quiet hours, or make them equal for none."),
    action("Save preferences", save),
  );
}
