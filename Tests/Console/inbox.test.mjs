// Inboxes, recalls, corrections and withdrawals.
import { once } from "node:events";
import http from "node:http";
import { test } from "node:test";
import { assert, range, token, until } from "../Acceptance/lib/world.mjs";
import { expect } from "./lib/expect.mjs";
import { keyOf, serve } from "./lib/gateways.mjs";
import { MARKUP } from "./lib/guard.mjs";
import { launch } from "./lib/launch.mjs";

/** A send may have `unopened_after` only where a webhook takes its event. */
async function withInbox(t) {
  const receiver = http.createServer((_, response) => response.end()).listen(0, "127.0.0.1");
  t.after(() => receiver.close());
  await once(receiver, "listening");
  const webhook = {
    url: `http://127.0.0.1:${receiver.address().port}/`,
    secret: `whsec_${Buffer.alloc(32).toString("base64")}`,
    events: ["user.unreached"],
  };
  const app = { purposes: { orders: { inbox: true }, news: {} }, webhooks: [webhook] };
  return serve({ keys: { viewer: { scopes: ["read"] } }, app })(t);
}

const inboxBox = (page) => page.getByLabel("Keep it in each user's inbox");

/** Waits until the log has a delivery of anything but the original notification. */
function waitForWithdrawal(gateway, originalID) {
  const isOther = (delivery) => delivery.notification_id !== originalID;
  return until("a withdrawal", async () => (await gateway.list("deliveries")).some(isOther), 60);
}

test("a user who has only an inbox", async (t) => {
  const { ui, gateway } = await launch(t, withInbox);
  const user = `a/b?${MARKUP}`;
  const path = `users/${encodeURIComponent(user)}`;
  const oldest = await gateway.send({ to: { users: [user] }, body: "Without a title", inbox: true });
  const titles = range(10).map((n) => `${n} ${MARKUP}`);
  let newest;
  for (const title of titles) {
    newest = await gateway.send({ to: { users: [user] }, title, body: "Hi", purpose: "orders" });
  }
  await gateway.send({ to: { users: ["bob"] }, title: "For Bob", body: "Hi", inbox: true });
  await gateway.expect(200, "POST", `${path}/inbox/read`, { ids: [newest.id] });
  assert.equal((await gateway.call("GET", path)).status, 404);
  await ui.open("overview", keyOf("viewer"));
  await ui.search(user);
  const inbox = ui.card("Inbox");
  const items = inbox.getByRole("listitem");
  await expect(items.getByRole("link")).toHaveText(titles.toReversed());
  await expect(inbox).toContainText("10 unread");
  await expect(items.first()).toContainText("read");
  await expect(items.first()).not.toContainText("unread");
  await expect(items.locator(".badge")).toHaveText(Array(9).fill("unread"));
  await ui.picture("inbox");
  await inbox.getByRole("link", { name: "Look further" }).click();
  await expect(items).toHaveCount(1);
  await expect(inbox).toContainText("10 unread");
  await items.getByRole("link", { name: "Without a title" }).click();
  assert.equal((await ui.shownNotification()).id, oldest.id);
  await expect(ui.actions()).toHaveCount(0);
});

test("a campaign is recalled and corrected", async (t) => {
  const { page, ui, gateway } = await launch(t, withInbox);
  await gateway.register({ token: token(1), user: "ana", format: "martlet" });
  await gateway.register({ token: token(2), user: "cy" });
  const wrong = await gateway.send({ to: { all: true }, title: "90% off", body: "Hi", purpose: "orders" });
  await gateway.register({ token: token(3), user: "bob" });
  await ui.open(`notifications/${wrong.id}`);
  await expect(ui.card("Funnel")).toContainText("Opened");
  for (const answer of ["Back", "Recall"]) {
    assert.equal((await ui.shownNotification()).recalled_at, null);
    await ui.button("Recall…").click();
    await expect(page.getByRole("dialog").locator("p")).toContainText([
      "No push is waiting",
      "removed from every inbox",
      "off their screens. This is best effort",
    ]);
    await ui.picture("recall");
    await ui.answer(answer);
  }
  await expect(page.locator("h1 .badge")).toHaveText("recalled");
  await expect(ui.actions()).toHaveText(["Send a correction", "Duplicate"]);
  await ui.picture("recalled");
  await waitForWithdrawal(gateway, wrong.id);

  await page.getByRole("link", { name: "Send a correction" }).click();
  await expect(page.getByRole("status")).toHaveText("Reaches 2 devices.");
  await page.getByLabel("Title", { exact: true }).fill("9% off");
  await expect(page.getByLabel("iOS preview")).toContainText("9% off");
  await ui.picture("correction");
  await ui.button("Send…").click();
  await expect(page.getByRole("dialog")).toContainText(`Those reached by notification ${wrong.id}`);
  await ui.answer("Send");
  assert.deepEqual((await ui.shownNotification()).request, {
    to: { reached: [wrong.id] },
    title: "9% off",
    purpose: "orders",
    inbox: true,
    track: true,
  });
  await expect(ui.fact("Follows")).toHaveText(wrong.id);

  await ui.tab("Campaigns");
  await expect(page.getByRole("row").filter({ hasText: "90% off" }).locator(".badge")).toHaveText("recalled");
  await ui.picture("recalled-list");
  await ui.tab("Audit log");
  await expect(page.getByRole("cell", { name: "Recalled a notification" })).toBeVisible();
  await ui.go("users?id=ana");
  await expect(ui.card("Inbox").getByRole("link")).toHaveText(["9% off"]);
  await expect(ui.card("Messages")).toContainText("recalled by the sender");
  await expect(ui.card("Messages")).toContainText("remove 1 message that the sender recalled");
  await ui.picture("recalled-user");
});

test("a recall promises only what it can do", async (t) => {
  const { page, ui, gateway } = await launch(t, withInbox);
  await gateway.register({ token: token(1), user: "ana" });
  await gateway.expect(200, "POST", "pause");
  await ui.open();
  const cases = [
    [{}, "stay on people's screens, because it was not tracked"],
    [{ track: true }, "best effort"],
    [{ unopened_after: 600 }, "best effort"],
  ];
  for (const [fields, onScreens] of cases) {
    const { id } = await gateway.enqueue({ to: { users: ["ana"] }, body: "Hi", ...fields });
    await ui.go(`notifications/${id}`);
    await expect(ui.actions()).toHaveText(["Pause", "Cancel…", "Recall…", "Duplicate"]);
    await ui.button("Recall…").click();
    await expect(page.getByRole("dialog").locator("p")).toContainText([
      "have not left will be cancelled",
      "in no inbox",
      onScreens,
    ]);
    await ui.answer("Recall");
    await expect(page.getByRole("link", { name: "cancelled 1" })).toBeVisible();
  }
});

test("a withdrawal says what it is and does not count as a message", async (t) => {
  const { ui, gateway } = await launch(t, withInbox);
  await gateway.register({ token: token(1), user: "ana", format: "martlet" });
  const fromABank = await gateway.send({
    to: { users: ["ana"] },
    title: "Withdrawal",
    body: "You took out €20.",
    inbox: true,
  });
  await gateway.expect(200, "POST", "users/ana/inbox/read", { ids: [fromABank.id] });
  await waitForWithdrawal(gateway, fromABank.id);
  await ui.open("users?id=ana");
  const entries = ui.card("Messages").getByRole("listitem");
  await expect(entries).toContainText(["remove 1 message that the user read or deleted", "You took out €20."]);
  await expect(ui.card("At a glance")).toContainText("1 message went out.");
  await entries.first().getByRole("link", { name: "Withdrawal" }).click();
  await expect(ui.card("Message")).toContainText("A silent push");
  await expect(ui.actions()).toHaveCount(0);
  await ui.picture("withdrawal");
  await ui.fact("Withdraws").getByRole("link", { name: fromABank.id }).click();
  await expect(ui.actions()).toHaveText(["Recall…", "Send a correction", "Duplicate"]);
});

test("the inbox follows the purpose until somebody chooses", async (t) => {
  const { page, ui } = await launch(t, withInbox);
  await ui.open();
  for (const [purpose, choice, expected] of [["orders", null, true], ["orders", false, false], ["news", true, true]]) {
    await ui.go("compose");
    await page.getByLabel("Recipients").fill("ana");
    await ui.box("Body").fill("Hi");
    const purposes = ui.choice("Purpose");
    for (const name of ["orders", "", purpose]) {
      await purposes.selectOption(name);
      await expect(inboxBox(page)).toBeChecked({ checked: name === "orders" });
    }
    if (choice !== null) {
      await inboxBox(page).setChecked(choice);
      await purposes.selectOption("");
      await purposes.selectOption(purpose);
    }
    await expect(inboxBox(page)).toBeChecked({ checked: expected });
    await ui.button("Send…").click();
    assert.equal((await ui.shownNotification()).request.inbox, expected);
  }
});

test("duplicating and editing lose nothing", async (t) => {
  const { page, ui, gateway } = await launch(t, withInbox);
  const sendToAll = async () => (await gateway.send({ to: { all: true }, body: "Hi" })).id;
  const reached = [await sendToAll(), await sendToAll()];
  await ui.open();
  const requests = [
    { to: { reached }, inbox: true, badge: "unread" },
    { to: { reached, users: ["ana"] }, purpose: "orders", inbox: false },
    { to: { users: ["ana"] }, inbox: true, unopened_after: 600 },
  ];
  for (const request of requests) {
    for (const [link, answer] of [["Duplicate", request.to.reached && "Send"], ["Edit", "Schedule"]]) {
      const original = await gateway.enqueue({ ...request, body: "Hi", delay: 3600 });
      await ui.go(`notifications/${original.id}`);
      await page.getByRole("link", { name: link }).click();
      await expect(inboxBox(page)).toBeChecked({ checked: request.inbox });
      await ui.button(`${answer ?? "Send"}…`).click();
      if (answer) await ui.answer(answer);
      const copy = await ui.shownNotification();
      assert.notEqual(copy.id, original.id);
      delete copy.request.send_at;
      assert.deepEqual(copy.request, { ...request, body: "Hi" });
    }
  }
});

test("a test push leaves no item and asks for no fallback", async (t) => {
  const { page, ui, gateway } = await launch(t, withInbox);
  await gateway.register({ token: token(1), user: "ana" });
  const original = await gateway.enqueue({ to: { users: ["bob"] }, body: "Hi", inbox: true, unopened_after: 600 });
  await ui.open(`compose?copy=${original.id}`);
  await page.getByLabel("Preview as").fill("ana");
  await ui.button("Send a test to this user").click();
  await expect(ui.card("Preview")).toContainText("Handed to the push service");
  const tests = await gateway.list("notifications?label=console-test");
  assert.equal(tests.length, 1);
  assert.equal((await gateway.get(`notifications/${tests[0].id}`)).request.unopened_after, undefined);
  assert.deepEqual((await gateway.get("users/ana/inbox")).items, []);
});
