// The finer points of Apple's and Google's documentation: keys for one environment, priorities, details and quotas.
import { test } from "node:test";
import { droid, fcmError, launchWithFCM } from "./lib/fcm.mjs";
import { assert, launch, range, refuse, sleep, token, until } from "./lib/world.mjs";

const direct = { to: { tokens: [token(1)] } };
const u1 = { to: { users: ["u1"] } };
const wrongKey = () => refuse(403, "BadEnvironmentKeyInToken");

test("a key for the sandbox alone works with the default settings", async (t) => {
  const { gateway, apns } = await launch(t);
  apns.answer = wrongKey;
  assert.equal((await gateway.send({ ...direct, body: "Hi" })).deliveries[0].environment, "sandbox");
});

test("a sandbox key put in by mistake loses no production push and retires nothing", async (t) => {
  const { gateway, apns, sandbox } = await launch(t);
  await gateway.register({ token: token(1), user: "u1" });
  [apns.answer, sandbox.answer] = [wrongKey, () => refuse(400, "BadDeviceToken")];
  const sent = await gateway.enqueue({ ...u1, body: "Hi" });
  await sleep(2500);
  apns.answer = () => undefined;
  assert.equal((await gateway.finished(sent)).counts.accepted, 1);
  assert.equal((await gateway.device(token(1))).status, "active");
});

test("the id for Apple's own console is kept", async (t) => {
  const { gateway, sandbox } = await launch(t);
  const id = "11111111-2222-3333-4444-555555555555";
  sandbox.answer = ({ stream }) => {
    stream.respond({ ":status": 200, "apns-unique-id": id }, { endStream: true });
    return "silence";
  };
  assert.equal(
    (await gateway.send({ to: { ...direct.to, environment: "sandbox" }, body: "Hi" })).deliveries[0].apns_unique_id,
    id,
  );
});

test("the reason in a GOAWAY that ends every connection shows in the health", async (t) => {
  const { gateway, apns } = await launch(t);
  apns.server.on("session", (session) => {
    session.goaway(0, 0, Buffer.from('{"reason":"Forbidden"}'));
    session.close();
  });
  await gateway.enqueue({ ...direct, body: "Hi" });
  await until(
    "the health to say so",
    async () =>
      (await gateway.get("/v1/apps/shop")).health.some((h) => h.state !== "ok" && /Forbidden/.test(h.reason + h.hint)),
  );
});

test("a background push always goes at priority 5, and a tracked alert runs the extension", async (t) => {
  const { gateway, apns } = await launch(t);
  await gateway.send({ ...direct, content_available: true, priority: "low" });
  await gateway.send({ ...direct, body: "Hi", track: true });
  assert.deepEqual([apns.requests[0].headers["apns-priority"], apns.requests[1].payload.aps["mutable-content"]], [
    "5",
    1,
  ]);
});

test("an iPhone with an FCM token is woken, and gets its sound and badge", async (t) => {
  const { gateway, fcm } = await launchWithFCM(t);
  await gateway.send({ ...u1, content_available: true, data: { sync: "now" } });
  await gateway.send({ ...u1, body: "Hi", sound: "default", badge: 3, collapse_id: "c" });
  const [silent, alert] = fcm.messages.map((message) => message.apns);
  assert.deepEqual([silent?.payload.aps["content-available"], silent?.headers["apns-priority"]], [1, "5"]);
  assert.deepEqual([alert?.payload.aps.sound, alert?.payload.aps.badge, alert?.headers["apns-collapse-id"]], [
    "default",
    3,
    "c",
  ]);
});

test("an installation id goes as fid, and only Google's own data keys are reserved", async (t) => {
  const { gateway, fcm } = await launchWithFCM(t);
  const fid = "cMadeUpInstallation_-9";
  await gateway.send({ to: { tokens: [fid], provider: "fcm" }, body: "Hi", data: { google_maps_url: "x" } });
  assert.deepEqual([fcm.messages[0].fid, fcm.messages[0].token], [fid, undefined]);
  await gateway.expect(422, "POST", "notifications", {
    to: { tokens: [droid(0)], provider: "fcm" },
    body: "Hi",
    data: { "google.x": "x" },
  });
});

test("what FCM says is wrong with a message is in the delivery's detail", async (t) => {
  const { gateway, fcm } = await launchWithFCM(t);
  const fieldViolations = [{ field: "message.android.notification.vibrate_timings", description: "Bad duration" }];
  fcm.answer = () =>
    fcmError(400, "INVALID_ARGUMENT", {
      message: "Invalid value",
      details: [{ "@type": "type.googleapis.com/google.rpc.BadRequest", fieldViolations }],
    });
  assert.match((await gateway.send({ ...u1, body: "Hi" })).deliveries[0].detail ?? "", /vibrate_timings/);
});

// FCM's answer is the same in this test and the next. What tells them apart is how many devices get it.
test("over the project's quota, the whole route waits", async (t) => {
  const { gateway, fcm } = await launchWithFCM(t, (world) => {
    world.config.apps.shop.fcm.max_connections = 1;
  });
  await gateway.registerMany(8000, (n) => ({ token: droid(n + 1), provider: "fcm" }));
  fcm.answer = () => fcmError(429, "QUOTA_EXCEEDED", { headers: { "retry-after": "60" } });
  await gateway.enqueue({ to: { all: true }, body: "Sale" });
  await until("the first refusal", () => fcm.messages.length > 0);
  await sleep(8000);
  assert.ok(fcm.messages.length < 4000, `${fcm.messages.length} pushes were sent into a full quota`);
  assert.ok(
    (await gateway.get("/v1/apps/shop")).health.some((h) => h.provider === "fcm" && h.reason === "QUOTA_EXCEEDED"),
  );
});

test("one device over its own quota holds up no other", async (t) => {
  const { gateway, fcm } = await launchWithFCM(t);
  fcm.answer = (
    message,
  ) => (message.token === droid(0) ? fcmError(429, "QUOTA_EXCEEDED", { headers: { "retry-after": "60" } }) : undefined);
  for (const _ of range(20)) await gateway.enqueue({ ...u1, body: "Hi" });
  await until("the first refusal", () => fcm.messages.length > 0);
  assert.equal((await gateway.send({ to: { tokens: [droid(1)], provider: "fcm" }, body: "Hi" })).counts.accepted, 1);
});
