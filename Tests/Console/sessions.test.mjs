// What the console does around a person's session: its end, other tabs, drafts, failed sign-ins, and keys beside it.
import { test } from "node:test";
import { assert } from "../Acceptance/lib/world.mjs";
import { expect } from "./lib/expect.mjs";
import { MARKUP } from "./lib/guard.mjs";
import { ANA, BOB, launchWithProvider, signInAs } from "./lib/provider.mjs";

async function writeADraftAsAna(ui) {
  await ui.page.goto(`${ui.url}#/shop/compose?audience=all`);
  await signInAs(ui, "ana");
  await ui.box("Title").fill("Secret");
}

test("after a session ends, its draft returns only for the same person", async (t) => {
  const { page, ui } = await launchWithProvider(t);
  await writeADraftAsAna(ui);
  await page.context().clearCookies();
  await ui.box("Body").fill("This has it previewed");
  await ui.expectRefusal("Your session has ended.");
  await signInAs(ui, "ana");
  await expect(ui.box("Title")).toHaveValue("Secret");

  await page.context().clearCookies();
  await page.reload();
  await signInAs(ui, "bob");
  await expect(page.getByText(BOB)).toBeVisible();
  await expect(ui.box("Title")).toBeEmpty();
});

test("other tabs follow a sign-out and the next sign-in", async (t) => {
  const { page, ui } = await launchWithProvider(t);
  await writeADraftAsAna(ui);
  const other = await ui.newTab();
  await other.button("Sign out").click();
  await expect(ui.button("Sign in")).toBeVisible();
  assert.equal(await page.evaluate(() => sessionStorage.length), 0);
  await signInAs(other, "bob");
  await expect(page.getByText(BOB)).toBeVisible();
  await expect(ui.box("Title")).toBeEmpty();
});

test("a person uploads and sends in her own name", async (t) => {
  const { page, ui, gateway } = await launchWithProvider(t);
  await page.goto(`${ui.url}#/shop/lists`);
  await signInAs(ui, "ana");
  await ui.button("Upload a list…").click();
  await ui.upload("vip.txt", "u1", "text/plain");
  await ui.answer("Done");
  await ui.link("Send a message").click();
  await ui.box("Body").fill("Hi");
  await ui.button("Send…").click();
  await ui.answer("Send");
  await expect(ui.fact("Sent by")).toHaveText(ANA);
  await expect(page.getByLabel("Warnings")).toBeEmpty();

  await ui.open("audit");
  await expect(page.getByText("Key: admin")).toBeVisible();
  await expect(page.locator("tbody tr")).toContainText([`${ANA}Sent a notification`, `${ANA}Uploaded a list`]);
  await ui.button("Sign out").click();
  await expect(ui.button("Sign in")).toBeVisible();
  assert.deepEqual(await page.context().cookies(gateway.url), []);
});

test("a sign-out that fails says so", async (t) => {
  const { page, ui } = await launchWithProvider(t);
  await page.goto(ui.url);
  await signInAs(ui, "ana");
  await page.route("**/logout?*", (route) => route.abort());
  await ui.button("Sign out").click();
  await ui.expectRefusal("You may still be signed in.");
});

test("each failure is explained, and a key still works", async (t) => {
  const { page, ui, gateway } = await launchWithProvider(t);
  const failures = [
    ["expired", "took too long"],
    ["denied", "did not let you in"],
    ["no_role", "has no role"],
    ["invalid", "failed a check"],
    ["unavailable", "cannot be reached"],
    [MARKUP, "Signing in failed."],
  ];
  for (const [code, words] of failures) {
    await page.goto(`${ui.url}?login_error=${code}`);
    await ui.expectRefusal(words);
    await expect(page).toHaveURL(/\/console$/);
  }
  await page.getByLabel("API key").fill(gateway.key);
  await ui.button("Use this key").click();
  await expect(page.getByRole("heading", { name: "Overview" })).toBeVisible();
});
