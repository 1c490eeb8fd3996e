// Payload formats: in the composer's preview, on a device's page and on the simulator's.
import { test } from "node:test";
import { token } from "../Acceptance/lib/world.mjs";
import { ANDROID } from "./lib/devices.mjs";
import { expect } from "./lib/expect.mjs";
import { MARKUP } from "./lib/guard.mjs";
import { launch } from "./lib/launch.mjs";

test("the preview shows the text in each format", async (t) => {
  const { page, ui, gateway } = await launch(t);
  await gateway.register({ ...ANDROID, user: "ana", format: "martlet" });
  await ui.open("compose");
  await page.getByLabel("Title", { exact: true }).fill(MARKUP);
  await ui.box("Body").fill("Café");
  await page.getByLabel("Preview as").fill("ana");
  const payload = page.locator(".screens p:has-text('(FCM)') + pre");
  const formats = [
    ["As the device has it", '"martlet": "{'],
    ["Expo", '"message": "Café"'],
    ["Martlet's library", '"martlet": "{'],
    ["Standard", '"body": "Café"'],
  ];
  for (const [name, mark] of formats) {
    await ui.choice("Format").selectOption({ label: name });
    await expect(payload).toContainText(mark);
    await expect(page.getByLabel("Android preview").locator("div > strong")).toHaveText(MARKUP);
    await expect(page.getByLabel("Android preview")).toContainText("Café");
  }
});

test("the simulator shows the text that our Android library would draw", async (t) => {
  const { page, ui, gateway } = await launch(t);
  await gateway.register({ ...ANDROID, user: "ana", format: "martlet" });
  await gateway.send({ to: { users: ["ana"] }, title: MARKUP, body: "Café" });
  await ui.open("simulator");
  await expect(page.locator(".mockup strong")).toHaveText(MARKUP);
  await expect(page.locator(".mockup")).toContainText("Café");
  await expect(page.locator("pre")).not.toContainText('"notification":');
  await expect(page.locator("pre")).toBeVisible();
  await ui.picture("simulator");
  await page.setViewportSize({ width: 375, height: 760 });
  await ui.go("overview");
  await ui.go("simulator");
  await expect(page.getByText("Payload", { exact: true })).toBeVisible();
  await expect(page.locator("pre")).toBeHidden();
});

test("a device shows its format and blocked channels", async (t) => {
  const { ui, gateway } = await launch(t);
  const android = await gateway.register({
    ...ANDROID,
    format: "martlet",
    settings: { blocked_channels: ["offers", "chat"] },
  });
  await ui.open(`devices/${android.id}`);
  await expect(ui.fact("Format")).toHaveText("Martlet's library");
  await expect(ui.fact("Blocked channels").locator(".chips span")).toHaveText(["offers", "chat"]);
  await ui.picture("device");
  const iPhone = await gateway.register({ token: token(2) });
  await ui.go(`devices/${iPhone.id}`);
  await expect(ui.fact("Format")).toHaveText("Standard");
  await expect(ui.fact("Blocked channels")).toHaveCount(0);
});
