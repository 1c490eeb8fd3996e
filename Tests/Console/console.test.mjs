// What all pages share: signing in, searching, warnings, scopes and layout. Also the page /demo.
import fs from "node:fs";
import { test } from "node:test";
import { putList } from "../Acceptance/lib/lists.mjs";
import { iso } from "../Acceptance/lib/trouble.mjs";
import { assert, token } from "../Acceptance/lib/world.mjs";
import { GROUPS } from "./lib/console-page.mjs";
import { retire } from "./lib/devices.mjs";
import { expect } from "./lib/expect.mjs";
import { keyOf, serve } from "./lib/gateways.mjs";
import { MARKUP } from "./lib/guard.mjs";
import { launch } from "./lib/launch.mjs";

const inThreeDays = () => iso(Date.now() + 3 * 86_400_000);

/** Returns the URL of the service worker's script. `prepare` runs in the page first. */
async function subscribeOnTheDemoPage(ui, prepare = () => {}) {
  const { page, gateway } = ui;
  // The real `subscribe` would call the browser vendor's push service.
  await page.addInitScript(() => {
    Notification.requestPermission = () => Promise.resolve("granted");
    Object.defineProperty(Notification, "permission", { value: "granted" });
    PushManager.prototype.getSubscription = () => Promise.resolve(null);
    PushManager.prototype.subscribe = () => Promise.reject(new Error("Reached the push service."));
  });
  await page.goto(`${gateway.url}/demo`);
  // The page's module awaits an import before it listens for clicks.
  await page.evaluate(async () => void await import("/console/demo.js"));
  await page.evaluate(prepare);
  await ui.button("Subscribe").click();
  await expect(page.getByRole("status")).toHaveText("Reached the push service.");
  return page.evaluate(async () => {
    const { installing, waiting, active } = await navigator.serviceWorker.getRegistration();
    return (installing ?? waiting ?? active).scriptURL;
  });
}

test("a shared link survives signing in by keyboard", async (t) => {
  const { page, ui } = await launch(t);
  await page.goto(`${ui.url}/#/demo/schedules`);
  await expect(page.getByLabel("API key")).toBeFocused();
  await page.keyboard.type("wrong\n");
  await expect(page.getByRole("alert")).toHaveText("The key is not known.");
  await expect(page.getByLabel("API key")).toBeFocused();
  await page.keyboard.type("dev\n");
  await expect(page.getByText("No repeating sends")).toBeVisible();
  await ui.button("Sign out").click();
  await expect(page.getByLabel("API key")).toBeVisible();
  await page.reload();
  await expect(page.getByLabel("API key")).toBeVisible();
});

test("search finds tokens, devices and labels", async (t) => {
  const { page, ui, gateway } = await launch(t);
  const device = await gateway.register({ token: token(1) });
  await retire(gateway, 1);
  await ui.open();
  const searches = [
    [`<${token(1).toUpperCase()}>`, ui.card("Deliveries").getByText("The app is no longer on this device")],
    [device.id, page.getByRole("heading", { name: `iOS device ${device.id}` })],
    [MARKUP, ui.card("Notifications").getByText(MARKUP)],
    ["nobody", page.getByText("Nothing found")],
  ];
  for (const [text, found] of searches) {
    await ui.search(text);
    await expect(found).toBeVisible();
  }
});

test("retired devices can be restored", async (t) => {
  const { page, ui, gateway } = await launch(t);
  await gateway.register({ token: token(1) });
  await retire(gateway, 1);
  await ui.open("devices?status=retired");
  await ui.button("Restore…").click();
  await ui.answer("Restore");
  await expect(page.getByText("Restored 1.")).toBeVisible();
});

test("skips do not count against the acceptance rate", async (t) => {
  const { page, ui, gateway } = await launch(t);
  await gateway.register({ token: token(1), user: "ana" });
  await gateway.send({ to: { users: ["ana", "nobody"] }, body: "Hi" });
  await ui.open();
  await expect(page.locator(".figure").filter({ hasText: "Accepted" })).toContainText("100%");
  await expect(page.locator(".figure").filter({ hasText: "Skipped" }).locator("strong")).toHaveText("1");
  await expect(ui.card("Platforms").getByRole("listitem").filter({ hasText: "iOS" })).toContainText("1 active device");
});

test("a provider that is down shows on every page", async (t) => {
  const { page, ui, gateway } = await launch(t);
  await gateway.expect(204, "POST", "/simulator/rules", {
    reason: "BadEnvironmentKeyInToken",
    environment: "production",
  });
  await gateway.expect(204, "POST", "/simulator/rules", { reason: "BadDeviceToken", environment: "sandbox" });
  await gateway.enqueue({ to: { tokens: [token(1)] }, body: "Hi" });
  await ui.open();
  for (const name of ["Overview", "Users", "Compose"]) {
    await ui.tab(name);
    await expect(page.getByLabel("Warnings")).toContainText("iOS pushes of demo are not going out.");
  }
  await page.getByLabel("Warnings").getByRole("link", { name: "Details" }).first().click();
  await expect(ui.card("Platforms")).toContainText("other environment");
});

test("pausing the app is shown and audited", async (t) => {
  const { page, ui } = await launch(t);
  await ui.open();
  await ui.button("Pause app…").click();
  await ui.answer("Pause");
  await expect(page.getByLabel("Warnings")).toContainText("demo is paused.");
  await ui.tab("Audit log");
  await expect(page.getByRole("cell", { name: "Paused the app" })).toBeVisible();
  await expect(page.locator("td time")).toContainText("GMT+9");
  await ui.button("Resume app…").click();
  await ui.answer("Resume");
  await expect(page.getByRole("cell", { name: "Resumed the app" })).toBeVisible();
  await expect(page.getByLabel("Warnings")).toBeEmpty();
  await ui.choice("Action").selectOption("app.resume");
  await ui.button("Filter").click();
  await expect(page.locator("tbody tr")).toHaveCount(1);
});

test("a certificate that is about to expire shows", async (t) => {
  const { page, ui, gateway } = await launch(t);
  const app = await gateway.get("/v1/apps/demo");
  app.credential_expires_at = inThreeDays();
  await page.route(/\/v1\/apps\??$/, (route) => route.fulfill({ json: { items: [app] } }));
  await ui.open();
  await expect(page.getByLabel("Warnings")).toContainText("An Apple certificate of demo expires on");
});

test("an empty page with a cursor offers to look further", async (t) => {
  const { page, ui } = await launch(t);
  await ui.open();
  await page.route("**/deliveries?*", (route) => route.fulfill({ json: { items: [], next_cursor: "more" } }));
  await ui.tab("Deliveries");
  await expect(page.getByRole("link", { name: "Look further" })).toHaveAttribute("href", /cursor=more/);
});

test("every reason of Martlet has its own words", async (t) => {
  const { page, ui } = await launch(t);
  const source = fs.readFileSync(new URL("../../Sources/Model/Deliveries/Reason.swift", import.meta.url), "utf8");
  const reasons = [...source.matchAll(/case \w+ = "(\w+)"/g)].map(([, reason]) => reason);
  assert.ok(reasons.includes("Capped"));
  await ui.open();
  const unexplained = await page.evaluate(async (reasons) => {
    const { explain } = await import("/console/reasons.js");
    return reasons.filter((reason) => !explain({ status: "skipped", reason }).detail);
  }, reasons);
  assert.deepEqual(unexplained, []);
});

test("every action in the audit log has its own words", async (t) => {
  const { ui, gateway } = await launch(t);
  const actions = (await gateway.get("/openapi.json")).components.schemas.AuditAction.enum;
  await ui.open("audit");
  const offered = await ui.choice("Action").evaluate(({ options }) => [...options].map(({ value }) => value));
  assert.deepEqual(offered.sort(), ["", ...actions].sort());
});

test("every page fits a phone in the dark", async (t) => {
  const { page, ui, gateway } = await launch(t);
  const user = MARKUP.repeat(4);
  const device = await gateway.register({ token: token(1), user, topics: ["news"], tags: { name: MARKUP } });
  const sent = await gateway.send({ to: { topics: ["news"] }, title: MARKUP.repeat(2), body: "Hi", label: MARKUP });
  await putList(gateway, "n".repeat(64), ["u1"]);
  await gateway.enqueue({ to: { users: [user] }, title: MARKUP.repeat(2), body: "Hi", delay: 600 });
  await retire(gateway, 1);
  await page.setViewportSize({ width: 375, height: 760 });
  await page.emulateMedia({ colorScheme: "dark" });
  await ui.open();

  async function checkWidth(name) {
    assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 375, name);
    await ui.picture(`phone-${name}`);
  }

  for (const name of Object.values(GROUPS).flat()) {
    await ui.tab(name);
    await checkWidth(name);
  }
  const details = [
    [`users?id=${encodeURIComponent(user)}`, "At a glance"],
    [`devices/${device.id}`, "Device"],
    [`notifications/${sent.id}`, "Funnel"],
  ];
  for (const [view, title] of details) {
    await ui.go(view);
    await expect(ui.card(title)).toBeVisible();
    await checkWidth(title);
  }
  await expect(page.locator("html")).toHaveCSS("background-color", "rgb(16, 18, 27)");
});

test("the demo page registers its service worker", async (t) => {
  const { ui, gateway } = await launch(t);
  assert.equal(await subscribeOnTheDemoPage(ui), `${gateway.url}/martlet-worker.js`);
});

test("a module worker that the site has registered is left as it is", async (t) => {
  const { ui, gateway } = await launch(t);
  const register = async () => {
    await navigator.serviceWorker.register("/martlet-worker.js?v=7", { type: "module" });
  };
  assert.equal(await subscribeOnTheDemoPage(ui, register), `${gateway.url}/martlet-worker.js?v=7`);
});

const withThreeApps = serve({
  keys: { two: { scopes: ["read"], apps: ["shop", "taxi"] } },
  otherApps: ["taxi", "vault"],
});

test("search looks in every app that the caller may see", async (t) => {
  const { page, ui, gateway } = await launch(t, withThreeApps);
  for (const [app, user] of [["shop", "ana"], ["taxi", "ana"], ["vault", "ana"], ["taxi", "bob"], ["vault", "cy"]]) {
    await gateway.expect(200, "PATCH", `/v1/apps/${app}/users/${user}`, { locale: "fr" });
  }
  await ui.open("overview", keyOf("two"));

  await ui.search("ana");
  await expect(page.getByRole("heading", { level: 2 })).toHaveText(["User in shop", "User in taxi"]);
  await expect(ui.card("User in taxi").getByRole("link")).toHaveAttribute("href", "#/taxi/users?id=ana");
  await ui.search("cy");
  await expect(page.getByText("Nothing found")).toBeVisible();
  await ui.search("bob");
  await expect(ui.card("At a glance")).toBeVisible();
  await expect(page.getByRole("combobox", { name: "App", exact: true })).toHaveValue("taxi");
});

const withScopes = serve({
  keys: {
    viewer: { scopes: ["read"], expires_at: inThreeDays() },
    support: { scopes: ["read", "devices"] },
    product: { scopes: ["read", "send"] },
  },
  app: { require_purpose: true, purposes: { news: {}, orders: { required: true } } },
});

test("a key sees only the actions that it may take", async (t) => {
  const { ui, gateway } = await launch(t, withScopes);
  await gateway.register({ token: token(1), user: "ana" });
  const later = await gateway.enqueue({ to: { all: true }, body: "Hi", delay: 600, purpose: "news" });
  const keys = [
    ["viewer", [], []],
    ["support", ["Export", "Erase…", "Save preferences"], []],
    ["product", ["Send a test…"], ["Pause", "Cancel…", "Edit", "Duplicate"]],
  ];
  for (const [key, onUser, onCampaign] of keys) {
    await ui.open("users?id=ana", keyOf(key));
    await expect(ui.card("At a glance")).toBeVisible();
    await expect(ui.actions()).toHaveText(onUser);
    await ui.go(`notifications/${later.id}`);
    await expect(ui.card("Message")).toBeVisible();
    await expect(ui.actions()).toHaveText(onCampaign);
    const writing = key === "product" ? "Compose" : "Templates";
    await expect(ui.tabs()).toHaveText(["Overview", "Messages", writing, "Audience", "Deliveries"]);
  }
});

test("a key that is about to expire shows", async (t) => {
  const { page, ui } = await launch(t, withScopes);
  await ui.open("overview", keyOf("viewer"));
  await expect(page.getByLabel("Warnings")).toContainText("Your API key expires on");
});

test("a test push has a purpose where the app requires one", async (t) => {
  const { ui, gateway } = await launch(t, withScopes);
  await gateway.register({ token: token(1), user: "ana" });
  await ui.open("users?id=ana");
  await ui.button("Send a test…").click();
  await ui.answer("Send");
  await expect(ui.card("Messages")).toContainText("Handed to the push service");
  await expect(ui.card("Messages")).toContainText("orders");
});
