// The composer and campaigns, as a product manager uses them.
import { test } from "node:test";
import { ids } from "../Acceptance/lib/lists.mjs";
import { assert, token } from "../Acceptance/lib/world.mjs";
import { INT64_MAX, stringify } from "./lib/exact-json.mjs";
import { expect } from "./lib/expect.mjs";
import { MARKUP } from "./lib/guard.mjs";
import { launch } from "./lib/launch.mjs";

const NO_QUIET_HOURS = { from: "00:00", to: "00:00" };

const expectStatus = (page, status) =>
  expect(page.getByRole("heading", { level: 1 }).locator(".badge")).toHaveText(status);

test("send this campaign, then stop it", async (t) => {
  const { page, ui, gateway } = await launch(t);
  await gateway.registerMany(150, () => ({ tags: { plan: "pro" }, app_version: "5.10" }));
  await gateway.register({ token: token(150), user: "zoe", app_version: "5.2" });
  await gateway.register({ token: token(151), tags: { plan: "pro" }, app_version: "5.1" });
  await gateway.register({ token: token(152), tags: { plan: "free" }, app_version: "5.2" });
  const record = { tags: { plan: "pro", first_name: MARKUP }, quiet_hours: NO_QUIET_HOURS };
  await gateway.expect(200, "PATCH", "users/zoe", record);
  await ui.open("campaigns");
  await page.getByRole("link", { name: "New campaign" }).click();
  await expect(page.getByRole("status")).toHaveText("Reaches 153 devices.");
  await ui.addCondition("Tag", "is", "pro", { tag: "plan" });
  await ui.addCondition("Last seen", "within (days)", "30");
  await ui.addCondition("App version", "is at least", "5.2");
  await ui.choice("Purpose").selectOption("marketing");
  await expect(page.getByRole("status")).toHaveText("Reaches 151 devices.");

  await page.getByLabel("Title", { exact: true }).fill("Hello ");
  await ui.button("Insert first name").click();
  await ui.button("Add a language").click();
  await page.getByLabel("Language", { exact: true }).fill("fr");
  await page.getByLabel("Translated title").fill("Bonjour");
  await page.getByLabel("Pushes a second").fill("1");
  await expect(page.getByLabel("iOS preview")).toContainText("Hello there");
  await page.getByLabel("Preview as").fill("zoe");
  for (const platform of ["iOS", "Android", "Web"]) {
    await expect(page.getByLabel(`${platform} preview`)).toContainText(`Hello ${MARKUP}`);
  }
  await ui.button("Send a test to this user").click();
  await expect(ui.card("Preview")).toContainText("Handed to the push service");
  await ui.picture("compose");

  for (const answer of ["Back", "Send"]) {
    assert.deepEqual((await gateway.get("notifications?broadcast=true")).items, []);
    await ui.button("Send…").click();
    await expect(page.getByRole("dialog", { name: "Send to 151 devices?" })).toContainText("plan is pro");
    await ui.picture("review");
    await ui.answer(answer);
  }
  const expected = {
    to: { all: true },
    where: { tags: { plan: ["pro"] }, seen_within: 2592000, app_version: { gte: "5.2" } },
    purpose: "marketing",
    title: 'Hello {{ first_name | default: "there" }}',
    localized: { fr: { title: "Bonjour" } },
    personalize: true,
    track: true,
    rate: 1,
  };
  assert.deepEqual((await ui.shownNotification()).request, expected);

  for (const [button, status] of [["Pause", "paused"], ["Resume", "sending"]]) {
    await ui.button(button).click();
    await expectStatus(page, status);
  }
  await ui.button("Cancel…").click();
  await ui.answer("Cancel it");
  await expectStatus(page, "cancelled");
  await ui.picture("campaign");
  await ui.tab("Campaigns");
  await expect(page.locator("tbody tr")).toContainText(["Stopped at"]);
  await expect(page.locator("tbody tr")).toHaveCount(1);
  await ui.tab("Single sends");
  await expect(page.locator("tbody tr")).toContainText(["console-test"]);
});

test("progress is a share of the whole audience", async (t) => {
  const { page, ui, gateway } = await launch(t);
  const item = await gateway.send({ to: { all: true }, body: "Hi" });
  Object.assign(item, { status: "cancelled", coverage: 0.5 });
  Object.assign(item.counts, { total: 1000, accepted: 880, cancelled: 120 });
  await page.route(`**/notifications/${item.id}?`, (route) => route.fulfill({ json: item }));
  await ui.open(`notifications/${item.id}`);
  await expect(page.locator(".meter")).toHaveText("Stopped at 44%");
  await expect(page.locator(".meter [data-word=accepted]")).toHaveAttribute("width", "0.44");
  await expect(ui.card("Funnel")).toContainText("≈ 2,000");
});

test("reasons for skips say when they are a sample", async (t) => {
  const { ui, gateway } = await launch(t);
  const item = await gateway.send({ to: { users: ids(1100) }, body: "Hi" });
  await ui.open(`notifications/${item.id}`);
  await expect(ui.card("Why some were not sent")).toContainText("No device to send it to");
  await expect(ui.card("Why some were not sent")).toContainText("the latest 1,000 of 1,100 skipped");
});

test("a duplicate loses nothing", async (t) => {
  const { page, ui, gateway } = await launch(t);
  const common = { title: "{{ literal }}", body: MARKUP, data: { order: INT64_MAX }, badge: 0, ttl: 60 };
  await ui.open();
  const audiences = [
    {
      to: { topics: ["news"] },
      where: {
        tags: { age: { gte: 18, lt: 65 }, muted: { exists: false } },
        not: { providers: ["fcm"], seen_within: 3600 },
      },
    },
    { to: { topics: ["news"], users: ["ana"] }, where: { tags: { city: ["Paris, Texas"] } } },
  ];
  for (const audience of audiences) {
    const original = await gateway.send(stringify({ ...audience, ...common }));
    await ui.go(`notifications/${original.id}`);
    await page.getByRole("link", { name: "Duplicate" }).click();
    await ui.button("Send…").click();
    await ui.answer("Send");
    const copy = await ui.shownNotification();
    assert.notEqual(copy.id, original.id);
    assert.deepEqual(copy.request, { ...audience, ...common });
    await ui.tab("Campaigns");
  }
});

test("an unfinished condition stops the send", async (t) => {
  const { page, ui } = await launch(t);
  await ui.open("compose?audience=all");
  await ui.box("Body").fill("Hi");
  await ui.button("Add a condition").click();
  await ui.button("Send…").click();
  await expect(page.locator(".send-bar").getByRole("alert")).toHaveText("Finish or remove each condition.");
});

test("editing a scheduled campaign replaces it and keeps its time", async (t) => {
  const { page, ui, gateway } = await launch(t);
  const original = await gateway.enqueue({ to: { all: true }, title: "Typpo", body: "Hi", label: "sale", delay: 3600 });
  const namesake = await gateway.enqueue({ to: { users: ["ana"] }, body: "Hi", label: "sale", delay: 3600 });
  await ui.open("schedules");
  await ui.card("Campaigns").getByRole("link", { name: "Edit" }).click();
  await page.getByLabel("Title", { exact: true }).fill(MARKUP);
  await ui.button("Schedule…").click();
  await ui.answer("Schedule");
  const mended = await ui.shownNotification();
  assert.equal(mended.title, MARKUP);
  assert.equal(mended.scheduled_for.slice(0, 16), original.scheduled_for.slice(0, 16));
  const scheduled = await gateway.list("notifications?status=scheduled");
  assert.deepEqual(new Set(scheduled.map(({ id }) => id)), new Set([mended.id, namesake.id]));
  await ui.tab("Campaigns");
  await expect(page.getByRole("row").filter({ hasText: "Typpo" })).toContainText("Nothing was sent");
});

test("an edit changes nothing once the original is no longer scheduled", async (t) => {
  const { page, ui, gateway } = await launch(t);
  const original = await gateway.enqueue({ to: { all: true }, title: "Typpo", body: "Hi", delay: 3600 });
  await ui.open(`compose?edit=${original.id}`);
  await expect(ui.choice("Start")).not.toContainText("Again and again");
  await ui.box("Title").fill("Typo");
  await ui.button("Schedule…").click();
  await expect(page.getByRole("dialog")).toBeVisible();
  await gateway.expect(200, "POST", `notifications/${original.id}/cancel`);
  await ui.answer("Schedule");
  await ui.expectRefusal("Nothing was changed.");
  assert.deepEqual((await gateway.list("notifications")).map(({ id }) => id), [original.id]);
});

test("a repeating send is made and deleted", async (t) => {
  const { page, ui } = await launch(t);
  await ui.open("compose?audience=all");
  await page.getByLabel("Title", { exact: true }).fill(MARKUP);
  await ui.choice("Start").selectOption({ label: "Again and again" });
  await ui.choice("Days").selectOption({ label: "Every Monday" });
  await page.getByLabel("Time of day").fill("09:05");
  await ui.button("Schedule…").click();
  await ui.answer("Schedule");
  await expect(ui.card("Repeating")).toContainText("Every Monday at 09:05 (Asia/Tokyo)");
  await expect(ui.card("Repeating")).toContainText(MARKUP);
  await ui.button("Delete…").click();
  await ui.answer("Delete");
  await expect(page.getByText("No repeating sends")).toBeVisible();
});

test("a single send leaves without a question and reaches the simulator", async (t) => {
  const { page, ui, gateway } = await launch(t);
  await ui.open("compose");
  await ui.choice("Send to").selectOption("tokens");
  await page.getByLabel("Recipients").fill(token(1));
  await page.getByLabel("Title", { exact: true }).fill(MARKUP);
  await ui.box("Body").fill("Café");
  const payload = { aps: { alert: { title: MARKUP, body: "Café" } } };
  const size = Buffer.byteLength(JSON.stringify(payload));
  await expect(page.getByText(/\(APNs\) · /)).toContainText(`${size} of 4,096 bytes`);
  await ui.button("Send…").click();
  await expect(page.getByRole("link", { name: "accepted 1" })).toBeVisible();
  await ui.tab("Simulator");
  await expect(page.locator(".mockup strong")).toHaveText([MARKUP]);
  await gateway.send({ to: { tokens: [token(2)] }, title: "Live", body: "Hi" });
  await expect(page.locator(".mockup strong").first()).toHaveText("Live");
});
