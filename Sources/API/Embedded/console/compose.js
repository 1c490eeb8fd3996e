import { h, show } from "./dom.js";
import { action, card, code, confirmed, heading, number, plural, providerNames } from "./parts.js";

/** Sending to more devices than this asks first. */
const MANY = 10;
const AUDIENCES = { users: "Users", tokens: "Tokens", topics: "Topics", all: "Everyone" };

export function banner(app, { title, subtitle, body }) {
  return h(
    "div.banner",
    h("span.icon", { "aria-hidden": "true" }, app[0].toUpperCase()),
    h("div", h("strong", title || app), subtitle && h("strong", subtitle), h("span", body)),
    h("span.now", "now"),
  );
}

function makeForm() {
  const field = (text, name, tag = "input", more = {}) => h("label", text, h(tag, { name, ...more }));
  return h(
    "form.card.fields",
    { onsubmit: (event) => event.preventDefault() },
    h(
      "label",
      "Send to",
      h("select", { name: "audience" }, Object.entries(AUDIENCES).map(([value, text]) => h("option", { value }, text))),
    ),
    field("Recipients, one on each line", "names", "textarea", {
      rows: 2,
      autocapitalize: "none",
      spellcheck: "false",
    }),
    field("Title", "title"),
    field("Body", "body", "textarea", { rows: 3 }),
    h(
      "details",
      h("summary", "More"),
      field("Subtitle", "subtitle"),
      field("Sound", "sound", "input", { placeholder: "default" }),
      field("Link", "link"),
      field("Attachment URL", "attachment_url"),
      field("Label, to search by", "label"),
      field("Data, as a JSON object", "data", "textarea", { rows: 3, spellcheck: "false" }),
    ),
  );
}

/** JSON text, because parsing `data` here would round its large numbers. */
function request(form) {
  const { audience, names = "", data, ...texts } = Object.fromEntries(new FormData(form));
  const entries = names.split("\n").map((name) => name.trim()).filter(Boolean);
  const to = audience === "all" ? { all: true } : { [audience]: entries };
  if (audience === "tokens" && entries[0]?.includes(":APA91")) to.provider = "fcm";
  const text = JSON.stringify({ to, ...Object.fromEntries(Object.entries(texts).filter(([, value]) => value)) });
  if (!data.trim()) return text;
  try {
    JSON.parse(data);
  } catch {
    throw new Error("The data is not JSON.");
  }
  return `${text.slice(0, -1)},"data":${data}}`;
}

function payloads({ preview }) {
  const size = (payload) => number(new TextEncoder().encode(JSON.stringify(payload)).length);
  return Object.entries(preview).map(([provider, { payload, error }]) =>
    h(
      "details",
      { open: provider === Object.keys(preview)[0] || Boolean(error) },
      h(
        "summary",
        providerNames[provider],
        payload && ` · ${size(payload)} of ${provider === "webpush" ? "3,993" : "4,096"} bytes`,
      ),
      payload ? code(payload) : h("p.error", error.detail),
    )
  );
}

export function compose(view) {
  const [form, notice, reach, details] = [makeForm(), h("div"), h("p.reach", { role: "status" }), h("div")];
  const dryRun = (body) => view.api.change("POST", "notifications", { query: { dry_run: true }, body });
  const devicesOf = ({ counts }) => counts.total - counts.skipped;
  let [timer, key] = [];

  async function check() {
    const asked = key;
    try {
      const run = await dryRun(request(form));
      if (asked !== key) return;
      const lost = run.counts.skipped + run.rejected.length;
      show(
        reach,
        h("strong", `Reaches ${plural(devicesOf(run), "device")}.`),
        lost > 0 && ` ${plural(lost, "recipient")} would get nothing.`,
      );
      show(details, card("Payload", payloads(run)));
    } catch (error) {
      if (asked === key) [show(reach, h("span.error", error.message)), show(details)];
    }
  }

  function changed() {
    // Pressing Send again after a failure must not send twice.
    key = crypto.getRandomValues(new Uint32Array(4)).join("-");
    const values = Object.fromEntries(new FormData(form));
    form.elements.names.disabled = values.audience === "all";
    show(notice, banner(view.app.name, values.title || values.body ? values : { body: "Your message shows here." }));
    clearTimeout(timer);
    const isBegun = (values.title || values.body || values.data) &&
      (values.audience === "all" || form.elements.names.value);
    if (isBegun) timer = setTimeout(check, 300);
    else {[
        show(reach, h("span.quiet", "Name a recipient and write something, to see whom it would reach.")),
        show(details),
      ];}
  }

  async function send() {
    const [body, headers] = [request(form), { "idempotency-key": key }];
    const count = devicesOf(await dryRun(body));
    const isMany = count > MANY || form.elements.audience.value === "all";
    if (
      isMany &&
      !await confirmed(`Send to ${plural(count, "device")}?`, "A push that has left cannot be called back.", "Send")
    ) return;
    const { id } = await view.api.change("POST", "notifications", { body, headers });
    location.hash = view.url(`notifications/${id}`);
  }

  form.append(reach, action("Send", send, ".primary"));
  form.addEventListener("input", changed);
  const clock = new Date().toLocaleTimeString(undefined, { hour: "numeric", minute: "2-digit", hourCycle: "h23" });
  const screen = h(
    "div.lock-screen",
    { role: "group", "aria-label": "Lock screen preview" },
    h("span.clock", clock),
    notice,
  );
  show(view.main, heading("Compose"), h("div.pair", form, h("div.stack", screen, details)));
  return Promise.resolve(changed());
}
