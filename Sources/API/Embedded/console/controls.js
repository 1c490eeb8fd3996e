// What can be done to a notification: pause, resume, edit, cancel and duplicate.
import { action, confirmed } from "./parts.js";
import { isUnfinished } from "./progress.js";

export function controls(view, item) {
  if (!view.can("send")) return null;
  const change = async (verb) => {
    await view.api.change("POST", `notifications/${item.id}/${verb}`);
    view.reload();
  };
  const cancel = async () => {
    const detail = "The rest will never be sent. Pushes that have already left cannot be called back.";
    if (await confirmed("Cancel this notification?", detail, "Cancel it", ".danger")) await change("cancel");
  };
  return [
    isUnfinished(item) && [
      item.paused ? action("Resume", () => change("resume"), ".primary") : action("Pause", () => change("pause")),
      action("Cancel…", cancel),
    ],
    item.status === "scheduled" && view.button("compose", "Edit", { edit: item.id }),
    view.button("compose", "Duplicate", { copy: item.id }),
  ];
}
