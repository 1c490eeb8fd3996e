// The shell: signing in, and routing. A view's whole state is in its URL, `#/app/view/id?query`, so it can be shared.
import { appClient, call, parameters, session } from "./api.js";
import { compose } from "./compose.js";
import { devices } from "./devices.js";
import { h, refresh, show } from "./dom.js";
import { inbox } from "./inbox.js";
import { notifications } from "./notifications.js";
import { overview } from "./overview.js";
import { card, empty } from "./parts.js";
import { schedules } from "./schedules.js";
import { deliveries, search } from "./search.js";

const VIEWS = { overview, notifications, deliveries, devices, schedules, compose, inbox, search };
const capitalized = (word) => word[0].toUpperCase() + word.slice(1);
const brand = () => h("span.brand", h("img", { src: "console/icon.svg", alt: "", width: 26, height: 26 }), "Martlet");

let current = new AbortController();
let apps;

function signIn(message) {
  const key = h("input", { type: "password", required: true, autocomplete: "current-password" });
  const onsubmit = (event) => {
    event.preventDefault();
    session.key = key.value.trim();
    route();
  };
  apps = undefined;
  show(
    document.body,
    h(
      "main.sign-in",
      h(
        "form.card",
        { onsubmit },
        h("h1", brand()),
        h("label", "API key", key),
        h(
          "p.quiet",
          "It needs the scope read, and stays in this tab. To send or restore, it needs send or devices too.",
        ),
        message && h("p.error", { role: "alert" }, message),
        h("button.primary", "Sign in"),
      ),
    ),
  );
  key.focus();
}

function header(app, name, view) {
  const text = name === "search" ? view.query.q : null;
  const box = h("input", {
    type: "search",
    "aria-label": "Search",
    placeholder: "User, token, label or id",
    value: text,
    autocapitalize: "none",
  });
  const onsubmit = (event) => {
    event.preventDefault();
    if (location.hash === view.url("search", { q: box.value.trim() })) route();
    else location.hash = view.url("search", { q: box.value.trim() });
  };
  const onchange = ({ target }) => location.hash = `#/${target.value}/${name}`;
  const signOut = () => {
    session.key = null;
    route();
  };
  const tabs = Object.keys(VIEWS).filter((tab) => tab !== "search" && (tab !== "inbox" || app.simulated));
  return h(
    "header",
    h(
      "div.bar",
      brand(),
      h(
        "select",
        { "aria-label": "App", onchange },
        apps.map((each) => h("option", { selected: each === app }, each.name)),
      ),
      h("form", { role: "search", onsubmit }, box),
      h("button.plain", { onclick: signOut }, "Sign out"),
    ),
    h(
      "nav.tabs",
      { "aria-label": "Views" },
      tabs.map((tab) => h("a", { href: view.url(tab), "aria-current": tab === name && "page" }, capitalized(tab))),
    ),
  );
}

function makeView(app, path, query, signal) {
  const url = (target, values = {}) => `#/${app.name}/${target}?${parameters(values)}`.replace(/\?$/, "");
  const [main, trouble] = [h("main", { tabindex: -1 }), h("p.trouble", { role: "alert" })];
  const fail = (error) => {
    if (signal.aborted) return;
    if (error.status === 401) signIn(error.message);
    else show(trouble, error.status ? error.message : "The gateway cannot be reached.");
  };
  return {
    app,
    query,
    url,
    main,
    trouble,
    fail,
    signal,
    api: appClient(app.name, signal),
    reload: route,
    here: (changes) => url(path, { ...query, ...changes }),
    link: (target, text, values) => h("a", { href: url(target, values) }, text),
    search: (q, text = q) => h("a", { href: url("search", { q }) }, text),

    /** Shows what `draw` gives, and again every few seconds while the view is looked at. */
    async live(seconds, draw) {
      do {
        if (!document.hidden || !main.firstChild) {
          await draw().then((content) => [refresh(main, content), show(trouble)], fail);
        }
        await new Promise((resolve) => setTimeout(resolve, seconds * 1000));
      } while (!signal.aborted && main.isConnected);
    },
  };
}

async function route() {
  current.abort();
  const { signal } = current = new AbortController();
  // `martlet dev` prints such a link. The key must not stay in the address bar.
  if (location.hash.startsWith("#key=")) {
    session.key = location.hash.slice("#key=".length);
    history.replaceState(null, "", location.pathname);
  }
  if (!session.key) return signIn();
  try {
    apps ??= (await call("GET", "v1/apps", { signal })).items;
  } catch (error) {
    return signal.aborted || signIn(error.status ? error.message : "The gateway cannot be reached, or that is no key.");
  }

  const [path, queryText] = location.hash.slice(2).split("?");
  const [appName, name = "overview", id] = path.split("/");
  const app = apps.find((each) => each.name === appName) ?? apps[0];
  const view = makeView(app, id ? `${name}/${id}` : name, Object.fromEntries(new URLSearchParams(queryText)), signal);
  const isKnown = Object.hasOwn(VIEWS, name) && (!appName || appName === app.name) && /^\w*$/.test(id ?? "");
  document.title = `${isKnown ? capitalized(name) : "Not found"} · ${app.name} · Martlet`;
  show(document.body, header(app, name, view), view.trouble, view.main);
  view.main.focus({ preventScroll: true });
  document.querySelector(".tabs [aria-current]")?.scrollIntoView({ block: "nearest", inline: "center" });
  if (isKnown) await VIEWS[name](view, id).catch(view.fail);
  else show(view.main, card(null, empty("There is no such page", "Or this key does not reach that app.")));
}

addEventListener("hashchange", route);
addEventListener("keydown", (event) => {
  if (event.key !== "/" || event.target.matches("input, textarea, select")) return;
  event.preventDefault();
  document.querySelector("[type=search]")?.select();
});
route();
