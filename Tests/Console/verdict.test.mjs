// What a user's page says of whether an alert would reach them now.
import { test } from "node:test";
import { simulatedWorld } from "../Acceptance/lib/simulator.mjs";
import { token } from "../Acceptance/lib/world.mjs";
import { ANDROID, retire } from "./lib/devices.mjs";
import { expect } from "./lib/expect.mjs";
import { launch } from "./lib/launch.mjs";

const WORKING = "They have a working device";
const NO_ALERT = "None of their devices can show an alert.";
const OTHER_KINDS = [
  "voip",
  "pushtotalk",
  "location",
  "complication",
  "fileprovider",
  "widgets",
  "controls",
  "liveactivity_start",
  "liveactivity",
];

async function checkVerdict(ui, user, { says, omits }) {
  await ui.go(`users?id=${user}`);
  const glance = ui.card("At a glance");
  for (const words of says) await expect(glance).toContainText(words);
  for (const words of omits) await expect(glance).not.toContainText(words);
}

test("a token for another kind of push is no working device", async (t) => {
  const { ui, gateway } = await launch(t);
  await ui.open();
  for (const [n, kind] of OTHER_KINDS.entries()) {
    await gateway.register({ token: token(n), user: kind, kind });
    await checkVerdict(ui, kind, { says: [NO_ALERT, `other kinds of push (${kind})`], omits: [WORKING] });
  }
});

test("such a token does not hide that the phone is retired", async (t) => {
  const { ui, gateway } = await launch(t);
  await gateway.register({ token: token(1), user: "u1" });
  await gateway.register({ token: token(2), user: "u1", kind: "liveactivity", activity: "order-7" });
  await retire(gateway, 1);
  await ui.open();
  await checkVerdict(ui, "u1", { says: ["None of their devices works any more."], omits: [WORKING] });
});

test("such a token is not held against a working phone", async (t) => {
  const { ui, gateway } = await launch(t);
  await gateway.register({ token: token(1), user: "u1" });
  await gateway.register({ token: token(2), user: "u1", kind: "voip", opted_out: true });
  await gateway.register({ token: token(3), user: "u1", kind: "widgets", settings: { authorization: "denied" } });
  await ui.open();
  await checkVerdict(ui, "u1", { says: [WORKING], omits: [NO_ALERT] });
});

test("a phone is found behind a hundred newer tokens", async (t) => {
  const { ui, gateway } = await launch(t);
  await gateway.register({ token: token(100), user: "u1" });
  await gateway.registerMany(100, () => ({ user: "u1", kind: "liveactivity" }));
  await ui.open();
  await checkVerdict(ui, "u1", { says: [WORKING], omits: [NO_ALERT] });
});

test("devices that refuse alerts do not count", async (t) => {
  const { ui, gateway } = await launch(t);
  const causes = ["has opted out of all pushes.", "does not allow notifications."];
  await gateway.register({ token: token(1), user: "u1", opted_out: true });
  await gateway.register({ token: token(2), user: "u1", settings: { authorization: "denied" } });
  await ui.open();
  await checkVerdict(ui, "u1", { says: [NO_ALERT, ...causes], omits: [WORKING] });
  await gateway.register({ token: token(3), user: "u1" });
  await ui.go("overview");
  await checkVerdict(ui, "u1", { says: causes, omits: [NO_ALERT] });
});

test("provisional permission counts", async (t) => {
  const { ui, gateway } = await launch(t);
  await gateway.register({ token: token(1), user: "u1", settings: { authorization: "provisional", alert: false } });
  await ui.open();
  await checkVerdict(ui, "u1", { says: [WORKING], omits: [NO_ALERT] });
});

test("each platform counts", async (t) => {
  const { ui, gateway } = await launch(t);
  const subscription = await gateway.expect(201, "POST", "/simulator/subscriptions");
  await gateway.register({ provider: "webpush", subscription, user: "web" });
  await gateway.register({ ...ANDROID, user: "android" });
  await ui.open();
  for (const user of ["web", "android"]) {
    await checkVerdict(ui, user, { says: [WORKING], omits: [NO_ALERT] });
  }
});

/** The user's only device registers while the app has settings for FCM, which it then loses. */
async function afterRemovingFCM(t) {
  const { world, simulator } = await simulatedWorld(t);
  const { shop } = world.config.apps;
  shop.fcm = { service_account_file: "service-account.json", url: simulator.url, ca_file: simulator.certFile };
  const gateway = await world.start();
  await gateway.register({ ...ANDROID, user: "u1" });
  await gateway.stop();
  delete shop.fcm;
  return world.start();
}

test("a device on a platform that is not set up does not count", async (t) => {
  const { ui } = await launch(t, afterRemovingFCM);
  await ui.open("users?id=u1");
  await expect(ui.card("At a glance")).toContainText(NO_ALERT);
  await expect(ui.card("At a glance")).toContainText("One Android device is on a platform that is not set up.");
});
