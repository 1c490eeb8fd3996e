// One notification reaches Android too, through FCM HTTP v1.
import { test } from "node:test";
import { droid, fcmError, launchWithFCM } from "./lib/fcm.mjs";
import { assert, token } from "./lib/world.mjs";

test("one send reaches an iPhone and an Android phone", async (t) => {
  const { gateway, apns, fcm } = await launchWithFCM(t);
  await gateway.register({ token: token(1), user: "u1" });
  const sent = await gateway.send({
    to: { users: ["u1"] },
    title: "Paid",
    body: "Thanks",
    ttl: 600,
    data: { order: 7, note: "x" },
    android: { channel_id: "orders" },
  });
  assert.deepEqual([sent.counts.accepted, apns.requests.length], [2, 1]);
  const [{ token: target, notification, data, android }] = fcm.messages;
  assert.deepEqual([target, notification, data], [droid(0), { title: "Paid", body: "Thanks" }, {
    order: "7",
    note: "x",
  }]);
  assert.deepEqual([
    (android.priority ?? "high").toLowerCase(),
    android.notification.channel_id ?? android.notification.channelId,
  ], ["high", "orders"]);
  assert.match(android.ttl, /^(600|59\d)(\.\d+)?s$/);
});

test("a silent push at high priority wakes Android, and stays at 5 for Apple", async (t) => {
  const { gateway, apns, fcm } = await launchWithFCM(t);
  await gateway.register({ token: token(1), user: "u1" });
  await gateway.send({ to: { users: ["u1"] }, content_available: true, priority: "high", data: { sync: "now" } });
  assert.deepEqual([fcm.messages[0].notification, fcm.messages[0].android.priority.toLowerCase()], [undefined, "high"]);
  assert.equal(apns.requests[0].headers["apns-priority"], "5");
});

test("Retry-After is honoured, a refused access token is renewed, UNREGISTERED retires", async (t) => {
  const { gateway, fcm } = await launchWithFCM(t);
  const answers = [
    fcmError(429, "QUOTA_EXCEEDED", { headers: { "retry-after": "2" } }),
    undefined,
    fcmError(404, "UNREGISTERED"),
  ];
  fcm.answer = () => answers.shift();
  assert.equal((await gateway.send({ to: { users: ["u1"] }, body: "Hi" })).counts.accepted, 1);
  assert.ok(fcm.messages[1].at - fcm.messages[0].at >= 1990);
  assert.equal(fcm.logins++, 1);
  assert.equal((await gateway.send({ to: { users: ["u1"] }, body: "Hi" })).deliveries[0].reason, "UNREGISTERED");
  assert.deepEqual((await gateway.list("devices")).map((d) => d.status), ["retired"]);
});
