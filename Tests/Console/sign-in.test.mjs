// Signing in to the console through an OpenID provider that is not ours: oidc-provider-mock, on loopback.
import { test } from "node:test";
import { assert } from "../Acceptance/lib/world.mjs";
import { expect } from "./lib/expect.mjs";
import { ANA, launchWithProvider, signInAs } from "./lib/provider.mjs";

async function signIn(ui, answer) {
  await ui.page.goto(ui.url);
  await signInAs(ui, answer);
}

async function expectSignedIn({ page }) {
  await expect(page.getByRole("heading", { name: "Overview" })).toBeVisible();
  await expect(page.getByText(ANA)).toBeVisible();
}

async function expectSignedOut(ui) {
  await expect(ui.button("Sign in")).toBeVisible();
  await expect(ui.button("Sign out")).toHaveCount(0);
}

test("a session serves every tab until she signs out in one", async (t) => {
  const { page, ui } = await launchWithProvider(t);
  await signIn(ui, "ana");
  await expectSignedIn(ui);
  assert.equal(await page.evaluate(() => document.cookie), "");

  const secondTab = await ui.newTab();
  await expectSignedIn(secondTab);

  const cookies = await page.context().cookies();
  await secondTab.button("Sign out").click();
  await expectSignedOut(secondTab);
  // The session has ended at the gateway, so a copy of its cookie is of no use.
  await page.context().addCookies(cookies);
  await page.reload();
  await expectSignedOut(ui);
});

test("a person without a role is told so, and another can sign in", async (t) => {
  const { page, ui } = await launchWithProvider(t);
  await signIn(ui, "ivo");
  await expect(page.getByRole("alert")).toContainText("role");
  await expectSignedOut(ui);
  await signIn(ui, "ana");
  await expectSignedIn(ui);
});

test("a refusal at the provider is explained", async (t) => {
  const { page, ui } = await launchWithProvider(t);
  await signIn(ui, "Deny");
  await expect(page.getByRole("alert")).toContainText("provider");
  await expectSignedOut(ui);
});
