// A user's page, as a support person uses it.
import fs from "node:fs";
import { test } from "node:test";
import { iso } from "../Acceptance/lib/trouble.mjs";
import { assert, token } from "../Acceptance/lib/world.mjs";
import { retire } from "./lib/devices.mjs";
import { expect } from "./lib/expect.mjs";
import { MARKUP } from "./lib/guard.mjs";
import { launch } from "./lib/launch.mjs";

const USER = `a/b?${MARKUP}`;
const USER_ROUTE = `users/${encodeURIComponent(USER)}`;
const USER_PAGE = `users?id=${encodeURIComponent(USER)}`;
const HOUR = 3_600_000;

test("why did this user get nothing yesterday?", async (t) => {
  const { page, ui, gateway } = await launch(t);
  await gateway.register({ token: token(1), user: USER });
  await gateway.expect(200, "PATCH", USER_ROUTE, { preferences: { chat: false } });
  const sent = await gateway.send({ to: { users: [USER] }, title: MARKUP, body: "Lunch?", purpose: "chat" });
  await page.clock.setFixedTime(Date.parse(sent.finished_at) + 24 * HOUR);
  await ui.open();
  await page.keyboard.press("/");
  await page.keyboard.type(`${USER}\n`);
  const glance = ui.card("At a glance");
  await glance.getByRole("link", { name: "Today" }).click();
  await expect(glance).toContainText("Nothing was addressed to them.");
  await glance.getByRole("link", { name: "Yesterday" }).click();
  await expect(glance.getByRole("heading", { name: "Yesterday" })).toBeVisible();
  await expect(glance).toContainText("1 message not sent: Turned off.");
  await expect(glance).toContainText("They have turned off: chat.");
  await expect(ui.card("Messages").getByRole("listitem")).toContainText(MARKUP);
  await expect(ui.card("Messages").getByRole("listitem")).toContainText("Lunch?");
  await ui.picture("user");
});

test("one timeline has what is scheduled, held and sent", async (t) => {
  const { ui, gateway } = await launch(t);
  const timeOfDay = (offset) => iso(Date.now() + offset).slice(11, 16);
  const hours = { from: timeOfDay(-HOUR), to: timeOfDay(HOUR) };
  await gateway.register({ token: token(1), user: USER });
  await gateway.register({ token: token(2), user: USER });
  await gateway.expect(200, "PATCH", USER_ROUTE, { quiet_hours: hours, time_zone: "UTC" });
  await gateway.enqueue({ to: { users: [USER] }, title: "Offer", body: "Hi", purpose: "marketing" });
  await gateway.enqueue({ to: { users: [USER] }, title: "Reminder", body: "Hi", delay: 600 });
  await gateway.send({ to: { users: [USER] }, title: "Receipt", body: "Hi" });
  await ui.open(USER_PAGE);
  const entries = ui.card("Messages").getByRole("listitem");
  await expect(entries).toContainText(["Reminder", "Offer", "Receipt"]);
  await expect(entries).toContainText(["Starts on", "Held for quiet hours", "Handed to the push service"]);
  await expect(entries).toHaveCount(3);
});

test("a message that its sender paused says so", async (t) => {
  const { ui, gateway } = await launch(t);
  await gateway.register({ token: token(1), user: USER });
  await gateway.expect(200, "POST", "pause");
  const sent = await gateway.enqueue({ to: { users: [USER] }, body: "Hi" });
  await gateway.expect(200, "POST", `notifications/${sent.id}/pause`);
  await ui.open(USER_PAGE);
  await expect(ui.card("At a glance")).toContainText("The whole app is paused.");
  await expect(ui.card("Messages")).toContainText("paused by the sender");
  await expect(ui.card("Messages")).toContainText("Waiting to leave");
});

test("a retired device and an unknown user are explained", async (t) => {
  const { page, ui, gateway } = await launch(t);
  await gateway.register({ token: token(1), user: USER });
  await retire(gateway, 1);
  await ui.open(USER_PAGE);
  await expect(ui.card("At a glance")).toContainText("None of their devices works any more.");
  await ui.tab("Users");
  await page.getByLabel("User id").fill("nobody");
  await ui.button("Look up").click();
  await expect(ui.card("At a glance")).toContainText("No device is registered.");
});

test("saving preferences changes only what was edited", async (t) => {
  const { page, ui, gateway } = await launch(t);
  await gateway.register({ token: token(1), user: USER });
  await ui.open(USER_PAGE);
  await ui.choice("marketing").selectOption("Off");
  await page.getByLabel("Quiet from").fill("22:00");
  await page.getByLabel("Quiet until").fill("07:30");
  await gateway.expect(200, "PATCH", USER_ROUTE, { preferences: { chat: false } });
  await ui.button("Save preferences").click();
  await expect(page.getByText("The preferences were saved.")).toBeVisible();
  const user = await gateway.get(USER_ROUTE);
  assert.deepEqual(user.preferences, { chat: false, marketing: false });
  assert.deepEqual(user.quiet_hours, { from: "22:00", to: "07:30" });
});

test("a test push, an export and erasure", async (t) => {
  const { page, ui, gateway } = await launch(t);
  const device = await gateway.register({ token: token(1), user: USER });
  await ui.open(USER_PAGE);
  await ui.button("Send a test…").click();
  await ui.answer("Send");
  await expect(ui.card("At a glance")).toContainText("1 message went out.");
  const [download] = await Promise.all([page.waitForEvent("download"), ui.button("Export").click()]);
  assert.equal(JSON.parse(fs.readFileSync(await download.path())).devices[0].id, device.id);
  await ui.button("Erase…").click();
  await ui.answer("Erase");
  await expect(page.getByText("The user was erased.")).toBeVisible();
  assert.equal((await gateway.call("GET", USER_ROUTE)).status, 404);
  await ui.tab("Audit log");
  await expect(page.locator("tbody tr")).toContainText(["Erased a user", "Exported a user"]);
  await ui.tab("Single sends");
  await page.locator(".message a").click();
  await expect(ui.card("Message")).toBeVisible();
  await expect(page.locator("main")).not.toContainText("This is a test");
  await ui.picture("erased");
});
