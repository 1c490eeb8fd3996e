// The dialog that uploads a list: choosing a file, its progress, and what the gateway made of it.
import { listPath, unless } from "./api.js";
import { h, show } from "./dom.js";
import { number, percent, plural } from "./format.js";
import { action, confirmed, field, hint, modal } from "./parts.js";

const REJECTED_ROWS_SHOWN = 200;

/** "Big spenders (May).csv" suggests "Big-spenders-May". */
function nameFor(file) {
  const stem = file.name.replace(/(\.\w+)?(\.gz)?$/, "").normalize("NFKD").replace(/\p{M}/gu, "");
  return stem.replace(/[^\w.-]+/g, "-").replace(/^[.-]+|-+$/g, "").slice(0, 64);
}

function outcome({ name, count, rejected, rejected_count: rejectedCount, erased_count: erasedCount }) {
  const shown = rejected.slice(0, REJECTED_ROWS_SHOWN);
  const rows = shown.map(({ row, detail }) => h("li", h("strong", `Line ${number(row)}: `), detail));
  return [
    h("p.notice", { role: "status" }, `${name} now has ${plural(count, "user")}.`),
    erasedCount > 0 && h("p", `${plural(erasedCount, "erased user was", "erased users were")} left out.`),
    rejectedCount > 0 && [
      h("p", `${plural(rejectedCount, "row was", "rows were")} left out.`),
      h("ul.scrolling.rejected", { tabindex: 0 }, rows),
      shown.length < rejectedCount && hint(`These are the first ${number(shown.length)}.`),
    ],
  ];
}

/** Whether the name is free, or its list may be replaced. */
async function mayTake(view, name) {
  const old = await unless([404], view.api.get(listPath(name)), null);
  return !old || await confirmed(`Replace ${name}?`, `That list has ${plural(old.count, "user")} now.`, "Replace");
}

/** Replaces the list named `replaced`, or else asks for a name. Resolves, once closed, to the stored list or null. */
export async function uploadList(view, replaced) {
  const closing = new AbortController();
  const signal = AbortSignal.any([closing.signal, view.signal]);
  const name = h("input", { value: replaced, placeholder: "e.g. big-spenders", autocapitalize: "none" });
  const suggestName = () => name.value ||= chooser.files[0] ? nameFor(chooser.files[0]) : "";
  const chooser = h("input", { type: "file", onchange: suggestName });
  const meter = h("div.meter");
  const content = h("div.stack");
  let stored = null;

  function showProgress(share) {
    const words = share < 1 ? `${percent(share)} sent` : "Sent. The gateway is storing it…";
    show(meter, h("progress", { value: share, "aria-label": "Upload" }), h("span.quiet", words));
  }

  async function upload() {
    const [file] = chooser.files;
    const listName = name.value.trim();
    if (!file) throw new Error("Choose a file.");
    if (!replaced && !await mayTake(view, listName)) return;
    showProgress(0);
    stored = await view.api.upload(listPath(listName), file, { signal, showProgress }).finally(() => show(meter));
    show(content, outcome(stored), h("form.tools", { method: "dialog" }, h("button.primary", "Done")));
    content.querySelector("button").focus();
  }

  show(
    content,
    field("File", chooser),
    hint(
      "From Excel, save as CSV, with “User ID” above the ids: another heading may be counted as a user. ",
      "A file with one id on each line works too, as do JSON lines and gzip.",
    ),
    replaced
      ? hint("A send that has started keeps the old members. A scheduled one takes the new.")
      : field("Name", name),
    meter,
    h("form.tools", { method: "dialog" }, h("button", "Cancel"), action("Upload", upload, ".primary")),
  );
  await modal(replaced ? `Replace ${replaced}` : "Upload a list", content);
  closing.abort();
  return stored;
}
