// The main job: register, send, relay with token authentication, log.
import { execFile, execFileSync } from "node:child_process";
import { test } from "node:test";
import { promisify } from "node:util";
import {
  ADMIN_KEY,
  assert,
  BUNDLE_ID,
  CLIENT_KEY,
  freePort,
  Gateway,
  launch,
  range,
  refuse,
  selfSigned,
  sleep,
  token,
  until,
  userToken,
  World,
} from "./lib/world.mjs";

const asClient = { key: CLIENT_KEY };
const installation = (n) => `installation-${n}-`.padEnd(40, "x");

test("a push reaches each of a user's devices, and the log says so", async (t) => {
  const { gateway, apns, sandbox } = await launch(t);
  const phone = await gateway.expect(201, "POST", "devices", { token: token(1), user: "u1" });
  await gateway.register({ token: token(2), user: "u1", environment: "sandbox" });
  await gateway.register({ token: token(3), user: "u2" });

  const sent = await gateway.send({
    to: { users: ["u1"] },
    title: "Paid",
    body: "Thanks",
    badge: 0,
    data: { order: 7 },
  });
  assert.equal(sent.status, "done");
  assert.deepEqual([sent.counts.total, sent.counts.accepted, sent.deliveries.length], [2, 2, 2]);
  assert.deepEqual([apns, sandbox].map(({ requests }) => requests.map((r) => r.token)), [[token(1)], [token(2)]]);
  const [{ payload, headers }] = apns.requests;
  assert.deepEqual(payload, { aps: { alert: { title: "Paid", body: "Thanks" }, badge: 0 }, order: 7 });
  assert.deepEqual([headers["apns-topic"], headers["apns-push-type"]], [BUNDLE_ID, "alert"]);
  assert.deepEqual([...apns.violations, ...sandbox.violations], []);

  for (const filter of [`device=${phone.id}`, `token=${token(1)}`, `notification=${sent.id}&token=${token(1)}`]) {
    const rows = await gateway.list(`deliveries?${filter}`);
    assert.deepEqual(rows.map((r) => [r.status, r.user, r.attempts, r.provider_id]), [[
      "accepted",
      "u1",
      1,
      headers["apns-id"],
    ]], filter);
  }
  assert.equal((await gateway.list("deliveries?user=u1")).length, 2);
  assert.equal((await gateway.list("deliveries?user=u2")).length, 0);
});

for (const secure of [false, true]) {
  test(`curl speaks HTTP/2 and HTTP/1.1 on one port, ${secure ? "with" : "without"} TLS`, async (t) => {
    const { world, gateway } = await launch(t, (w) => {
      const { certFile, keyFile } = selfSigned(w.dir, "gateway");
      if (secure) w.config.tls = { cert_file: certFile, key_file: keyFile };
    });
    const curl = async (flag) =>
      (await promisify(execFile)("curl", [
        "-sS",
        "--noproxy",
        "*",
        flag,
        "-o",
        "/dev/null",
        "-w",
        "%{http_version} %{http_code}",
        "--cacert",
        `${world.dir}/gateway.crt`,
        "-H",
        `Authorization: Bearer ${ADMIN_KEY}`,
        "-d",
        JSON.stringify({ to: { tokens: [token(1)] }, body: "Hi" }),
        `${gateway.url}/v1/apps/shop/notifications`,
      ])).stdout;
    assert.equal(await curl(secure ? "--http2" : "--http2-prior-knowledge"), "2 202");
    assert.equal(await curl("--http1.1"), "1.1 202");
    await until("both pushes", () => world.production.accepted.length === 2);
  });
}

test("an audience is a union: each device gets one push", async (t) => {
  const { gateway, apns } = await launch(t);
  const first = await gateway.register({ token: token(0), user: "u0", topics: ["a", "b"] });
  await gateway.register({ token: token(1), topics: ["b"] });
  await gateway.register({ token: token(2), topics: ["c"] });
  await gateway.send({
    to: { users: ["u0"], devices: [first.id], topics: ["a", "b"], tokens: [token(0), token(9), token(9)] },
    body: "Hi",
  });
  assert.deepEqual(apns.requests.map((r) => r.token).sort(), [token(0), token(1), token(9)]);
  assert.equal(await gateway.device(token(9)), undefined);
  assert.equal((await gateway.list(`deliveries?token=${token(9)}`))[0].device_id, null);
});

test("a fan-out reaches everyone once, and its log pages without gaps", async (t) => {
  const { gateway, apns } = await launch(t);
  await gateway.registerMany(3000);
  const { id, counts } = await gateway.finished(await gateway.enqueue({ to: { all: true }, body: "Sale" }));
  assert.deepEqual([counts.total, counts.accepted, apns.requests.length], [3000, 3000, 3000]);
  assert.equal(new Set(apns.requests.map((r) => r.headers["apns-id"])).size, 3000);
  const rows = await gateway.list(`deliveries?notification=${id}&limit=700`);
  assert.deepEqual(rows.map((r) => r.token).sort(), range(3000).map(token));
  assert.deepEqual(apns.violations, []);
});

test("a named user without a device is logged as skipped", async (t) => {
  const { gateway } = await launch(t);
  const { counts } = await gateway.send({ to: { users: [42] }, body: "Hi" });
  assert.deepEqual([counts.total, counts.skipped], [1, 1]);
  assert.deepEqual((await gateway.list("deliveries?user=42")).map((r) => [r.status, r.reason]), [[
    "skipped",
    "NoActiveDevice",
  ]]);
});

test("a rich push has what a service extension reads", async (t) => {
  const { gateway, apns } = await launch(t);
  const url = "https://example.com/ride.jpg";
  await gateway.send({
    to: { tokens: [token(1).toUpperCase()] },
    title: "Hello",
    body: "World",
    category: "rich",
    thread_id: "t",
    attachment_url: url,
  });
  assert.deepEqual(apns.requests[0].payload, {
    aps: { alert: { title: "Hello", body: "World" }, category: "rich", "thread-id": "t", "mutable-content": 1 },
    data: { "attachment-url": url },
  });
  await gateway.send(
    '{"to":{"tokens":["' + token(1) + '"]},"apns":{"payload":{"aps": {"alert":"Red"}, "vcType":"red", "n":1.50}}}',
  );
  assert.equal(apns.requests[1].text, '{"aps":{"alert":"Red"},"vcType":"red","n":1.50}');
});

test("a silent push goes as background at priority 5, with its expiry", async (t) => {
  const { gateway, apns } = await launch(t);
  await gateway.send({
    to: { tokens: [token(1)] },
    content_available: true,
    data: { sync: true },
    ttl: 3600,
    collapse_id: "c",
  });
  const [{ headers, payload }] = apns.requests;
  assert.deepEqual(payload, { aps: { "content-available": 1 }, sync: true });
  assert.deepEqual([headers["apns-push-type"], headers["apns-priority"], headers["apns-collapse-id"]], [
    "background",
    "5",
    "c",
  ]);
  assert.ok(Math.abs(headers["apns-expiration"] - (Date.now() / 1000 + 3600)) < 10);
});

test("410 retires a device, and registering brings it back", async (t) => {
  const { gateway, apns } = await launch(t);
  await gateway.register({ token: token(1), topics: ["news"] });
  apns.answer = () => refuse(410, "Unregistered", { timestamp: Date.now() + 1 });
  const [row] = (await gateway.send({ to: { topics: ["news"] }, body: "Hi" })).deliveries;
  assert.deepEqual([row.status, row.reason, row.provider_status], ["failed", "Unregistered", 410]);
  assert.ok(row.hint.length > 10);
  assert.deepEqual((await gateway.list("devices?status=retired")).map((d) => d.reason), ["Unregistered"]);
  assert.equal((await gateway.send({ to: { topics: ["news"] }, body: "Hi" })).counts.total, 0);
  const again = await gateway.expect(200, "POST", "devices", { token: token(1) });
  assert.deepEqual([again.status, again.topics], ["active", ["news"]]);
});

test("a sandbox token registered without an environment is found and remembered", async (t) => {
  const { gateway, apns, sandbox } = await launch(t);
  apns.answer = () => refuse(400, "BadDeviceToken");
  await gateway.register({ token: token(1), user: "u1" });
  for (const _ of range(2)) {
    assert.equal((await gateway.send({ to: { users: ["u1"] }, body: "Hi" })).counts.accepted, 1);
  }
  assert.deepEqual([apns.requests.length, sandbox.requests.length], [1, 2]);
  assert.equal((await gateway.device(token(1))).environment, "sandbox");
});

test("throttling and server errors are retried under the same apns-id", async (t) => {
  const { gateway, apns } = await launch(t);
  const answers = [
    refuse(429, "TooManyRequests"),
    refuse(500, "InternalServerError"),
    refuse(503, "ServiceUnavailable"),
  ];
  apns.answer = () => answers.shift();
  const [row] = (await gateway.send({ to: { tokens: [token(1)] }, body: "Hi" })).deliveries;
  assert.deepEqual([row.status, row.attempts], ["accepted", 4]);
  assert.deepEqual(apns.requests.map((r) => r.headers["apns-id"]), Array(4).fill(row.provider_id));
  assert.ok(apns.requests[3].at - apns.requests[2].at >= 100, "no back-off");
});

test("nothing acknowledged is lost to kill -9", async (t) => {
  const { gateway, apns } = await launch(t);
  apns.answer = () => "silence";
  const sent = await Promise.all(range(500).map((n) => gateway.enqueue({ to: { tokens: [token(n)] }, body: "Hi" })));
  await gateway.stop("SIGKILL");
  apns.answer = () => undefined;
  await gateway.start();
  for (const notification of sent) assert.equal((await gateway.finished(notification)).counts.accepted, 1);
  assert.equal(new Set(apns.accepted.map((r) => r.token)).size, 500);
  assert.equal((await gateway.list("deliveries?limit=1000")).length, 500);
});

test("the 202 waits for the disk", { skip: process.env.MARTLET_TEST_POSTGRES }, async (t) => {
  const world = await World.create(t);
  const shim = world.write(
    "slow.c",
    `#include <sys/syscall.h>
    #include <unistd.h>
    int fsync(int fd) { if (!access("${world.dir}/slow", F_OK)) usleep(400000); return syscall(SYS_fsync, fd); }
    int fdatasync(int fd) { return fsync(fd); }`,
  );
  execFileSync("cc", ["-shared", "-fPIC", "-o", `${shim}.so`, shim]);
  const gateway = await world.start({ env: { LD_PRELOAD: `${shim}.so` } });
  world.write("slow", "");
  const start = Date.now();
  await gateway.enqueue({ to: { tokens: [token(1)] }, body: "Hi" });
  assert.ok(Date.now() - start >= 400, "answered before fsync returned");
});

test("an idempotency key sends once, across races and restarts", async (t) => {
  const { gateway, apns } = await launch(t);
  const post = (body) =>
    gateway.call("POST", "notifications", { to: { tokens: [token(1)] }, body }, {
      headers: { "idempotency-key": "order-7" },
    });
  const answers = await Promise.all(range(20).map(() => post("Hi")));
  assert.equal(new Set(answers.map((a) => a.json.id)).size, 1);
  await gateway.finished(answers[0].json);
  await gateway.stop();
  await gateway.start();
  const replay = await post("Hi");
  assert.deepEqual([replay.json.id, replay.headers["idempotent-replayed"]], [answers[0].json.id, "true"]);
  assert.equal((await post("Other")).json.code, "idempotency_mismatch");
  assert.equal(apns.requests.length, 1);
});

test("a batch judges each notification alone, and a dry run sends nothing", async (t) => {
  const { gateway, apns } = await launch(t);
  const good = { to: { tokens: [token(1)] }, body: "Hi" };
  const { preview, counts } = await gateway.expect(200, "POST", "notifications?dry_run=true", good);
  assert.deepEqual([preview.apns.payload, counts.total], [{ aps: { alert: { body: "Hi" } } }, 1]);
  const { items } = await gateway.expect(202, "POST", "notifications/batch", {
    notifications: [{ ...good, badge: "x" }, good],
  });
  assert.equal(items[0].error.status, 422);
  await gateway.finished(items[1]);
  assert.equal(apns.requests.length, 1);
});

test("keys reach only their scopes and apps", async (t) => {
  const { gateway } = await launch(t, (w) => {
    w.config.apps.other = w.newApp("KEYOTHER01", "TEAMOTHER1", "com.example.other");
    w.config.api_keys.sender = { key: "sender-key-0123456789", scopes: ["send"], apps: ["shop"] };
  });
  const push = { to: { tokens: [token(1)] }, body: "Hi" };
  const sender = { key: "sender-key-0123456789" };
  for (const key of [null, "wrong-key-0123456789"]) await gateway.expect(401, "POST", "notifications", push, { key });
  const { id } = await gateway.expect(202, "POST", "notifications", push, sender);
  await gateway.expect(403, "GET", "deliveries", undefined, sender);
  await gateway.expect(403, "POST", "/v1/apps/other/notifications", push, sender);
  await gateway.expect(404, "GET", `/v1/apps/other/notifications/${id}`);
  await gateway.expect(403, "POST", "notifications", push, asClient);
  await gateway.expect(403, "GET", "devices", undefined, asClient);
});

test("a client app names a user only with the backend's proof", async (t) => {
  const { gateway } = await launch(t, (w) => {
    w.config.apps.shop.client_topics = ["news.*"];
  });
  const register = (status, fields) =>
    gateway.expect(status, "POST", "devices", { token: token(1), installation: installation(1), ...fields }, asClient);
  await register(422, { installation: undefined });
  await register(403, { user: "u1" });
  await register(403, { topics: ["staff"] });
  for (
    const forged of [
      userToken({ sub: "u1" }, { secret: "guess" }),
      userToken({ sub: "u1" }, { alg: "none" }),
      userToken({ sub: "u1", exp: 1 }),
    ]
  ) {
    await register(403, { user_token: forged });
  }
  assert.deepEqual(
    Object.keys(await register(201, { user_token: userToken({ sub: "u1" }), topics: ["news.sport"] })).sort(),
    ["id", "status"],
  );
  await register(200, {});
  assert.equal((await gateway.device(token(1))).user, "u1");

  await register(409, { installation: installation(2) });
  await gateway.expect(204, "POST", "devices/unregister", { token: token(1), installation: installation(2) }, asClient);
  assert.equal((await gateway.device(token(1))).user, "u1");

  await gateway.expect(204, "POST", "devices/sign_out", { installation: installation(1) }, asClient);
  const { user, topics } = await gateway.device(token(1));
  assert.deepEqual([user ?? null, topics], [null, []]);
});

test("a mistake is a problem document that points at the field", async (t) => {
  const { gateway } = await launch(t);
  const { status, headers, json } = await gateway.call("POST", "notifications", { to: { all: true }, titel: "Hi" });
  assert.deepEqual([status, json.pointer], [422, "/titel"]);
  assert.match(headers["content-type"], /^application\/problem\+json/);
  assert.match(json.detail, /title/);
  await gateway.expect(400, "POST", "notifications", '{"to":');
  await gateway.expect(422, "POST", "notifications", { body: "To whom?" });
  await gateway.expect(422, "GET", "deliveries?usr=u1");
  const large = await gateway.expect(422, "POST", "notifications", { to: { all: true }, body: "x".repeat(4096) });
  assert.equal(large.code, "payload_too_large");
});

test("martlet dev works with no configuration", async (t) => {
  const world = await World.create(t);
  const port = await freePort();
  const gateway = await world.adopt(
    new Gateway(["dev", "--listen", `127.0.0.1:${port}`, "--data", world.dir], port, { key: "dev", app: "demo" }),
  );
  await gateway.register({ token: token(1), user: "me" });
  assert.equal((await gateway.send({ to: { users: ["me"] }, body: "Hi" })).counts.accepted, 1);
  const { items } = await gateway.get(`/simulator/pushes?token=${token(1)}`);
  assert.deepEqual(items.map((push) => push.payload), [{ aps: { alert: { body: "Hi" } } }]);
  await sleep(100);
  assert.match(gateway.output, /curl/);
});
