// What the composer keeps, warns of and offers: drafts, empty audiences and purposes.
import { test } from "node:test";
import { putList } from "../Acceptance/lib/lists.mjs";
import { assert, token } from "../Acceptance/lib/world.mjs";
import { INT64_MAX, stringify } from "./lib/exact-json.mjs";
import { expect } from "./lib/expect.mjs";
import { keyOf, serve } from "./lib/gateways.mjs";
import { MARKUP } from "./lib/guard.mjs";
import { launch } from "./lib/launch.mjs";

const withPurposes = serve({
  keys: { marketing: { scopes: ["read", "send", "templates"], purposes: ["news", "offers"] } },
  app: { purposes: { chat: {}, news: {}, offers: {}, orders: { required: true } } },
});

test("a draft outlasts a reload until it is sent or discarded", async (t) => {
  const { page, ui, gateway } = await launch(t, withPurposes);
  const request = { to: { all: true }, body: "Hi", variables: { order: INT64_MAX }, personalize: true };
  const original = await gateway.enqueue(stringify(request));
  await ui.open(`compose?copy=${original.id}`);
  await ui.box("Title").fill(MARKUP);
  await ui.addCondition("Language", "is", "fr");
  await page.reload();
  await expect(page.getByText("This is your unsent draft.")).toBeVisible();
  await ui.button("Send…").click();
  await ui.answer("Send");
  const sent = (await ui.shownNotification()).request;
  assert.deepEqual([sent.title, sent.where], [MARKUP, { locales: ["fr"] }]);
  assert.deepEqual(sent.variables, request.variables);

  await ui.go(`compose?copy=${original.id}`);
  await expect(ui.box("Title")).toBeEmpty();
  await ui.box("Title").fill("Second thoughts");
  await page.reload();
  await ui.button("Discard it").click();
  await expect(ui.box("Title")).toBeEmpty();
});

test("a draft is gone after signing out and for the next key", async (t) => {
  const { page, ui } = await launch(t, withPurposes);
  await ui.open("compose");
  await ui.box("Title").fill("Secret");
  await ui.button("Sign out").click();
  await expect(page.getByLabel("API key")).toBeVisible();
  assert.equal(await page.evaluate(() => sessionStorage.length + localStorage.length), 0);
  await ui.open("compose");
  await ui.box("Title").fill("Secret");
  await ui.open("compose", keyOf("marketing"));
  await expect(ui.box("Title")).toBeEmpty();
});

test("a required purpose on a campaign is warned of", async (t) => {
  const { page, ui, gateway } = await launch(t, withPurposes);
  await putList(gateway, "vip", ["u1"]);
  await ui.open("compose?list=vip");
  const warning = page.getByText("“orders” is a required purpose, and this is a campaign.");
  const cases = [
    ["users", "orders", 0],
    ["topics", "orders", 1],
    ["all", "orders", 1],
    ["lists", "news", 0],
    ["lists", "orders", 1],
  ];
  for (const [audience, purpose, count] of cases) {
    await ui.choice("Send to").selectOption(audience);
    await ui.choice("Purpose").selectOption(purpose);
    await expect(warning).toHaveCount(count);
  }
  await ui.box("Body").fill("Hi");
  await ui.button("Send…").click();
  await expect(page.getByRole("dialog").locator(warning)).toBeVisible();
});

test("it names the condition that leaves nobody", async (t) => {
  const { page, ui, gateway } = await launch(t, withPurposes);
  await ui.open("compose?audience=all");
  const reach = page.getByRole("status");
  await expect(reach).toHaveText("Reaches nobody. Nobody in this audience has a device that would take it.");
  await gateway.register({ token: token(1), tags: { plan: "pro" }, locale: "en" });
  await gateway.register({ token: token(2), tags: { plan: "free" }, locale: "fr" });
  await ui.addCondition("Tag", "is", "gold", { tag: "plan" });
  await ui.addCondition("Language", "is", "fr");
  await ui.addCondition("Platform", "is", "iOS");
  await expect(reach).toHaveText("Reaches nobody. The condition “plan is gold” leaves none of the 2 devices.");
  await page.getByLabel("Value").first().fill("pro");
  await expect(reach).toContainText("“language is fr” leaves none of the 1 device that the conditions above it leave.");
});

test("a limited key is offered only its purposes and tests with them", async (t) => {
  const { ui, gateway } = await launch(t, withPurposes);
  await gateway.register({ token: token(1), user: "ana" });
  await ui.open("compose", keyOf("marketing"));
  await expect(ui.choice("Purpose").getByRole("option")).toHaveText(["news", "offers"]);
  await ui.choice("Purpose").selectOption("offers");
  await ui.box("Body").fill("Hi");
  await ui.box("Preview as").fill("ana");
  await ui.button("Send a test to this user").click();
  await expect(ui.card("Preview")).toContainText("Handed to the push service");
  assert.deepEqual((await gateway.list("notifications")).map(({ purpose }) => purpose), ["offers"]);

  await ui.go("templates?new=true");
  await expect(ui.choice("Purpose").getByRole("option")).toHaveText(["news", "offers"]);
  await ui.go("users?id=ana");
  await ui.button("Send a test…").click();
  await ui.answer("Send");
  await expect(ui.card("Messages")).toContainText("news");
});
