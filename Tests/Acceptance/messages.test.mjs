// Everything that a notification can be: push types, languages, audiences, time, sealing.
import { execFileSync } from "node:child_process";
import { createECDH } from "node:crypto";
import { test } from "node:test";
import { open } from "./lib/hpke.mjs";
import { assert, BUNDLE_ID, CLIENT_KEY, launch, range, refuse, selfSigned, sleep, token, until } from "./lib/world.mjs";

const direct = { to: { tokens: [token(1)] } };

test("every aps key has Apple's name and type", async (t) => {
  const { gateway, apns } = await launch(t);
  await gateway.send({
    ...direct,
    title_key: "T",
    title_args: ["a"],
    subtitle_key: "S",
    body_key: "B",
    body_args: ["b"],
    link: "shop://cart",
    sound: { name: "alarm.caf", critical: true, volume: 0.5 },
    interruption_level: "critical",
    relevance_score: 0.25,
    filter_criteria: "work",
    target_content_id: "w",
    mutable_content: true,
    content_available: true,
  });
  assert.deepEqual(apns.requests[0].payload, {
    aps: {
      alert: {
        "title-loc-key": "T",
        "title-loc-args": ["a"],
        "subtitle-loc-key": "S",
        "loc-key": "B",
        "loc-args": ["b"],
      },
      sound: { critical: 1, name: "alarm.caf", volume: 0.5 },
      "interruption-level": "critical",
      "relevance-score": 0.25,
      "filter-criteria": "work",
      "target-content-id": "w",
      "mutable-content": 1,
      "content-available": 1,
    },
    link: "shop://cart",
  });
  assert.equal(apns.requests[0].headers["apns-push-type"], "alert");
});

test("each push type finds its own kind of token and its topic", async (t) => {
  const { gateway, apns } = await launch(t);
  const kinds = ["app", "voip", "pushtotalk", "location", "complication", "fileprovider", "widgets", "controls"];
  for (const [n, kind] of kinds.entries()) await gateway.register({ token: token(n), user: "u1", kind });
  for (const kind of kinds) {
    await gateway.send({
      to: { users: ["u1"] },
      ...(kind === "app" ? { body: "Hi" } : { push_type: kind, data: { a: 1 } }),
    });
  }
  assert.deepEqual(apns.violations, []);
  assert.deepEqual(apns.requests.map((r) => r.token), range(kinds.length).map(token));
  assert.deepEqual([apns.requests[1].headers["apns-topic"], apns.requests[1].headers["apns-expiration"]], [
    `${BUNDLE_ID}.voip`,
    "0",
  ]);
  assert.equal(apns.requests[6].payload.aps["content-changed"], true);
});

test("a Live Activity starts, updates and ends without the backend seeing a token", async (t) => {
  const { gateway, apns } = await launch(t);
  const to = { users: ["u1"] };
  await gateway.register({ token: token(1), user: "u1", kind: "liveactivity_start" });
  await gateway.send({
    to,
    title: "On its way",
    body: "Soon",
    live_activity: { event: "start", attributes_type: "Order", attributes: { id: 7 }, state: { eta: 9 } },
  });
  await gateway.register({ token: token(2), user: "u1", kind: "liveactivity", activity: "order-7" });
  await gateway.register({ token: token(3), user: "u1", kind: "liveactivity", activity: "order-8" });
  await gateway.register({ token: token(4), user: "stranger", kind: "liveactivity", activity: "order-7" });
  await gateway.send({
    to,
    live_activity: { event: "end", activity: "order-7", state: { eta: 0 }, dismiss_at: "2030-01-01T00:00:00Z" },
  });

  assert.deepEqual(apns.requests.map((r) => [r.token, r.headers["apns-push-type"]]), [[token(1), "liveactivity"], [
    token(2),
    "liveactivity",
  ]]);
  const [start, { timestamp, ...end }] = apns.requests.map((r) => r.payload.aps);
  assert.deepEqual([start.event, start["attributes-type"], start.attributes, start["content-state"]], [
    "start",
    "Order",
    { id: 7 },
    { eta: 9 },
  ]);
  assert.deepEqual(end, { event: "end", "content-state": { eta: 0 }, "dismissal-date": 1893456000 });
  assert.ok(Number.isInteger(timestamp) && Math.abs(timestamp - Date.now() / 1000) < 10);
});

test("each device reads its own language, and where narrows the audience", async (t) => {
  const { gateway, apns } = await launch(t);
  const locales = ["fr-CA", "fr_FR", "de", undefined, "fr", "fr"];
  for (const [n, locale] of locales.entries()) {
    await gateway.register({
      token: token(n),
      locale,
      tags: { plan: n === 4 ? "free" : "pro" },
      topics: n === 5 ? ["muted"] : [],
    });
  }
  await gateway.send({
    to: { all: true },
    where: { tags: { plan: ["pro", "team"] }, not: { topics: ["muted"] } },
    body: "Hello",
    localized: { fr: { body: "Bonjour" }, "fr-CA": { body: "Allô" } },
  });
  const read = Object.fromEntries(apns.requests.map((r) => [r.token, r.payload.aps.alert.body]));
  assert.deepEqual(read, { [token(0)]: "Allô", [token(1)]: "Bonjour", [token(2)]: "Hello", [token(3)]: "Hello" });
});

test("a scheduled push waits, survives a restart, and can be cancelled", async (t) => {
  const { gateway, apns } = await launch(t);
  const due = Date.now() + 3000;
  const kept = await gateway.enqueue({ ...direct, body: "Kept", send_at: new Date(due).toISOString() });
  const dropped = await gateway.enqueue({ ...direct, body: "Dropped", delay: 2 });
  assert.equal(kept.status, "scheduled");
  await gateway.expect(200, "POST", `notifications/${dropped.id}/cancel`);
  await gateway.stop();
  await gateway.start();
  await gateway.finished(kept);
  assert.deepEqual(apns.requests.map((r) => [r.payload.aps.alert.body, r.at >= due]), [["Kept", true]]);
});

test("local_time follows each device's zone", async (t) => {
  const { gateway, apns } = await launch(t);
  for (const [n, zone] of ["Asia/Kolkata", "America/Toronto", "Asia/Tokyo"].entries()) {
    await gateway.register({ token: token(n), time_zone: zone });
  }
  const nowInKolkata = new Date(Date.now() + 5.5 * 3600_000).toISOString().slice(0, 16);
  const { id } = await gateway.enqueue({ to: { all: true }, body: "Morning", local_time: nowInKolkata });
  const counts = await until("one sent, one waiting, one past", async () => {
    const notification = await gateway.get(`notifications/${id}`);
    return notification.counts.accepted && notification.counts.total === 3 && notification.counts;
  });
  assert.deepEqual([counts.accepted, counts.queued, counts.skipped], [1, 1, 1]);
  assert.deepEqual(apns.requests.map((r) => r.token), [token(0)]);
});

test("a schedule repeats until it is deleted", async (t) => {
  const { gateway, apns } = await launch(t);
  const { id } = await gateway.expect(201, "POST", "schedules", {
    every: 1,
    notification: { ...direct, body: "Tick" },
  });
  await until("three firings", () => apns.requests.length >= 3);
  await gateway.expect(204, "DELETE", `schedules/${id}`);
  await sleep(300);
  const firings = apns.requests.length;
  await sleep(1500);
  assert.equal(apns.requests.length, firings);
});

test("rate spreads a campaign", async (t) => {
  const { gateway, apns } = await launch(t);
  await gateway.registerMany(400);
  await gateway.send({ to: { all: true }, body: "Sale", rate: 100 });
  const span = apns.requests.at(-1).at - apns.requests[0].at;
  assert.ok(apns.requests.length === 400 && span > 2500, `${apns.requests.length} in ${span} ms`);
});

test("sealed content opens with the device's key alone", async (t) => {
  const { gateway, apns } = await launch(t);
  const keys = createECDH("prime256v1");
  await gateway.register({ token: token(1), user: "u1", public_key: keys.generateKeys("base64") });
  await gateway.register({ token: token(2), user: "u1" });
  await gateway.expect(422, "POST", "devices", { token: token(3), public_key: Buffer.alloc(65, 4).toString("base64") });
  const content = { title: "Lab result", body: "All clear", data: { record: 7 } };
  const { deliveries } = await gateway.send({ to: { users: ["u1"] }, encrypt: true, ...content });
  assert.deepEqual(deliveries.map((r) => r.reason ?? r.status).sort(), ["NoPublicKey", "accepted"]);
  const [{ payload, text }] = apns.requests;
  assert.doesNotMatch(text, /Lab result|All clear|record/);
  assert.ok(payload.aps["mutable-content"] === 1 && payload.aps.alert);
  assert.deepEqual(JSON.parse(open(keys, Buffer.from(payload.martlet.sealed, "base64"), "martlet.v1")), content);
});

test("a receipt counts even when it beats the provider's answer", async (t) => {
  const { gateway, apns } = await launch(t);
  const installation = "i".repeat(32);
  await gateway.expect(201, "POST", "devices", { token: token(1), installation }, { key: CLIENT_KEY });
  apns.answer = async ({ payload }) => {
    await gateway.call("POST", "receipts", { installation, notification_id: payload.martlet.id, event: "received" }, {
      key: CLIENT_KEY,
    });
  };
  const [row] = (await gateway.send({ to: { all: true }, body: "Hi", track: true })).deliveries;
  assert.ok(row.received_at && !row.opened_at);
});

test("a rotated token keeps its device and its waiting push", async (t) => {
  const { gateway, apns } = await launch(t);
  apns.answer = (request) => (request.token === token(1) ? refuse(429, "TooManyRequests") : undefined);
  const before = await gateway.register({ token: token(1), user: "u1", topics: ["news"] });
  const waiting = await gateway.enqueue({ to: { users: ["u1"] }, body: "Hi" });
  await until("a first attempt", () => apns.requests.length);
  const after = await gateway.register({ token: token(2), previous_token: token(1) });
  assert.deepEqual([after.id, after.user, after.topics], [before.id, "u1", ["news"]]);
  assert.equal((await gateway.finished(waiting)).counts.accepted, 1);
});

for (const flags of [[], ["-legacy"]]) {
  test(`a .p12 certificate authenticates ${flags.length ? "with Keychain's old ciphers" : "with today's ciphers"}`, async (t) => {
    const { world, gateway, apns } = await launch(t, (w) => {
      const { certFile, keyFile } = selfSigned(w.dir, "push", `/UID=${BUNDLE_ID}/CN=Apple Push Services`);
      execFileSync("openssl", [
        "pkcs12",
        "-export",
        ...flags,
        "-in",
        certFile,
        "-inkey",
        keyFile,
        "-passout",
        "pass:pusher",
        "-out",
        `${w.dir}/push.p12`,
      ]);
      Object.assign(w.apns, {
        key_file: undefined,
        key_id: undefined,
        team_id: undefined,
        certificate_file: "push.p12",
        certificate_password: "pusher",
      });
    });
    await gateway.send({ ...direct, body: "Hi" });
    assert.deepEqual([apns.requests[0].certificate.UID, apns.requests[0].headers.authorization], [
      BUNDLE_ID,
      undefined,
    ]);
    world.apns.certificate_password = "wrong";
    assert.match(world.check().stderr, /password/i);
  });
}
