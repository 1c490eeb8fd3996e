// Lists: uploading, replacing and deleting them, and sending to them or leaving them out.
import { test } from "node:test";
import { putList } from "../Acceptance/lib/lists.mjs";
import { importDevices } from "../Acceptance/lib/trouble.mjs";
import { assert, until } from "../Acceptance/lib/world.mjs";
import { expect } from "./lib/expect.mjs";
import { keyOf, serve } from "./lib/gateways.mjs";
import { MARKUP } from "./lib/guard.mjs";
import { launch } from "./lib/launch.mjs";

const sizes = async (gateway) =>
  Object.fromEntries((await gateway.list("lists")).map(({ name, count }) => [name, count]));

test("a list is uploaded, replaced and deleted", async (t) => {
  const { page, ui, gateway } = await launch(t);
  await ui.open("lists");
  await ui.button("Upload a list…").click();
  const tooLong = MARKUP.replace(";", "").repeat(9);
  await ui.upload("Big spenders (été).csv", `Name;User ID\nAna;u1\nBob;${tooLong}\nCy;u2\n`);
  const dialog = page.getByRole("dialog");
  await expect(dialog).toContainText("Big-spenders-ete now has 2 users.1 row was left out.");
  await expect(dialog.getByRole("listitem")).toContainText(["Line 3: "]);
  await ui.picture("list-uploaded");
  await ui.answer("Done");
  await expect(page.locator("td[data-label=Users]")).toHaveText(["2"]);

  await ui.button("Replace…").click();
  await ui.upload("other.csv", "name,city\nAna,Porto\n");
  await expect(dialog.getByRole("alert")).not.toBeEmpty();
  assert.deepEqual(await sizes(gateway), { "Big-spenders-ete": 2 });
  await ui.upload("other.csv", "u1\nu2\nu3\n");
  await ui.answer("Done");
  await expect(page.locator("td[data-label=Users]")).toHaveText(["3"]);

  const waiting = await gateway.enqueue({ to: { lists: ["Big-spenders-ete"] }, body: "Hi", delay: 3600 });
  await ui.button("Delete…").click();
  await ui.answer("Delete");
  await expect(page.locator("td").getByRole("alert")).not.toBeEmpty();
  await gateway.expect(200, "POST", `notifications/${waiting.id}/cancel`);
  await ui.button("Delete…").click();
  await ui.answer("Delete");
  await expect(page.getByText("No lists")).toBeVisible();
});

test("an upload asks before it takes the name of another list", async (t) => {
  const { page, ui, gateway } = await launch(t);
  await putList(gateway, "vip", ["u1"]);
  await ui.open("lists");
  await ui.button("Upload a list…").click();
  await ui.upload("vip.csv", "u1\nu2\n");
  await expect(page.getByRole("dialog", { name: "Replace vip?" })).toContainText("1 user now");
  await ui.answer("Back");
  await ui.box("Name").fill("../vip");
  await ui.answer("Upload");
  await ui.expectRefusal("A name has 1 to 64");
  await ui.box("Name").fill("vip2");
  await ui.answer("Upload");
  await ui.answer("Done");
  assert.deepEqual(await sizes(gateway), { vip: 1, vip2: 2 });
});

test("an upload shows its progress and says when it breaks off", async (t) => {
  const { page, ui } = await launch(t);
  await ui.open("lists");
  const held = [];
  await page.route("**/lists/vip", (route) => held.push(route));
  await ui.button("Upload a list…").click();
  await ui.upload("vip.csv", "u1\n");
  const upload = await until("the upload to start", () => held[0], 30);
  await expect(page.getByRole("progressbar", { name: "Upload" })).toBeVisible();
  await upload.abort();
  await ui.expectRefusal("The upload broke off.");
  await expect(page.getByRole("progressbar")).toHaveCount(0);
});

test("the composer sends to a new list and leaves another out", async (t) => {
  const { page, ui, gateway } = await launch(t);
  await importDevices(gateway, 5);
  await putList(gateway, "bought", ["u0"]);
  await ui.open("compose");
  await ui.choice("Send to").selectOption("lists");
  await expect(page.locator(".reach")).toHaveText("Choose at least one list.");
  await ui.button("Upload a list…").click();
  await ui.upload("vip.csv", "u0\nu1\nu2\n");
  await ui.answer("Done");
  await expect(page.getByLabel("vip 3 users")).toBeChecked();
  await ui.button("Leave out a list").click();
  await page.getByRole("combobox", { name: "List", exact: true }).selectOption("bought");
  await ui.box("Body").fill("Hi");
  await ui.button("Send…").click();
  await expect(page.getByRole("dialog", { name: "Send to 2 devices?" })).toBeVisible();
  await expect(ui.fact("To")).toHaveText("List vip, if not on the list bought");
  await ui.answer("Send");
  const expected = { to: { lists: ["vip"] }, where: { not: { lists: ["bought"] } }, body: "Hi", track: true };
  assert.deepEqual((await ui.shownNotification()).request, expected);

  await ui.link("Duplicate").click();
  await expect(page.getByRole("combobox", { name: "List", exact: true })).toHaveValue("bought");
  await ui.button("Send…").click();
  await ui.answer("Send");
  assert.deepEqual((await ui.shownNotification()).request, expected);
});

test("a list that is uploaded to be left out is not also sent to", async (t) => {
  const { page, ui, gateway } = await launch(t);
  await importDevices(gateway, 5);
  await putList(gateway, "vip", ["u0", "u1", "u2"]);
  await ui.open("compose?list=vip&texts=2");
  await ui.button("Upload a list…").click();
  await ui.upload("bought.csv", "\ufeffUser ID\r\nu0\r\nu4\r\n");
  await ui.answer("Done");
  await ui.button("Leave out a list").click();
  await page.getByRole("combobox", { name: "List", exact: true }).selectOption("bought");
  const bought = page.getByLabel("bought 2 users");
  await expect(bought).toBeDisabled();
  await expect(page.locator(".reach")).toContainText("1 of 2 devices. 1 other recipient would get no push.");
  await ui.button("Remove condition").click();
  await expect(bought).toBeEnabled();
  await expect(bought).not.toBeChecked();
});

test("the scope lists is enough to upload, and the scope read is not", async (t) => {
  const { page, ui } = await launch(t, serve({ keys: { lists: { scopes: ["lists"] }, read: { scopes: ["read"] } } }));
  await page.goto(`${ui.url}#key=${keyOf("lists")}`);
  await expect(ui.tabs()).toHaveText(["Lists"]);
  await ui.button("Upload a list…").click();
  await ui.upload("vip.csv", "u1\n");
  await ui.answer("Done");
  await expect(ui.actions()).toHaveText(["Upload a list…", "Replace…", "Delete…"]);
  await ui.open("lists", keyOf("read"));
  await expect(page.getByRole("cell", { name: "vip" })).toBeVisible();
  await expect(ui.actions()).toHaveCount(0);
});
