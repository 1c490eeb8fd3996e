// Input as people really bring it, and input past the limits.
import { once } from "node:events";
import fs from "node:fs";
import net from "node:net";
import { test } from "node:test";
import { ADMIN_KEY, assert, CLIENT_KEY, launch, range, token, until, World } from "./lib/world.mjs";

const T = "a1b2c3d4".repeat(8);
const push = { to: { tokens: [T] }, body: "Hi" };

/** Writes bytes to the gateway and returns all that it says until it closes, or `enough` matches. */
async function converse(gateway, bytes, enough = /$^ never/) {
  const socket = net.connect(gateway.port, "127.0.0.1").on("error", () => {});
  let heard = "";
  socket.on("data", (text) => {
    heard += text;
  });
  socket.write(bytes);
  await until("the end of the conversation", () => socket.destroyed || enough.test(heard), 6).finally(() =>
    socket.destroy()
  );
  return heard;
}
const head = (lines) =>
  `POST /v1/apps/shop/notifications HTTP/1.1\r\nHost: x\r\nAuthorization: Bearer ${ADMIN_KEY}\r\n${lines}\r\n\r\n`;

test("every spelling of a token is one device", async (t) => {
  const { gateway, apns } = await launch(t);
  const spellings = [T, T.toUpperCase(), `<${T.match(/.{8}/g).join(" ")}>`, Buffer.from(T, "hex").toString("base64")];
  await Promise.all([...spellings, ...spellings].map((spelling) => gateway.register({ token: spelling, user: "u1" })));
  assert.deepEqual((await gateway.list("devices")).map((d) => d.token), [T]);
  await gateway.send({ to: { tokens: spellings, users: ["u1"] }, body: "Hi" });
  assert.equal(apns.requests.length, 1);
  await gateway.expect(204, "POST", "devices/unregister", { token: T.toUpperCase() });
  assert.deepEqual(await gateway.list("devices"), []);
});

test("what is not an APNs token is refused with its cause", async (t) => {
  const { gateway, apns } = await launch(t);
  for (
    const [wrong, cause] of [
      ["{length = 32, bytes = 0xa1b2c3d4 a1b2c3d4 a1b2c3d4 a1b2c3d4 ... a1b2c3d4 a1b2c3d4 }", /hex/i],
      [`dQx1Ab2Cd3E:APA91b${"Made_up-Value9".repeat(10)}`, /FCM|Firebase/],
      ["ExponentPushToken[madeUp1234567890abcdef]", /Expo/],
    ]
  ) {
    const problem = await gateway.expect(422, "POST", "devices", { token: wrong });
    assert.equal(problem.pointer, "/token");
    assert.match(problem.detail, cause);
  }
  const { rejected } = await gateway.send({ to: { tokens: ["(null)", T, "", "undefined"] }, body: "Hi" });
  assert.deepEqual([rejected.map((r) => r.index), apns.requests.length], [[0, 2, 3], 1]);
  await gateway.expect(422, "POST", "notifications", { to: { tokens: ["null"] }, body: "Hi" });
});

for (
  const [name, mangle] of Object.entries({
    "backslash-n for line breaks": (pem) => pem.replaceAll("\n", "\\n"),
    "spaces for line breaks": (pem) => pem.replaceAll("\n", " "),
    "base64 around the file": (pem) => btoa(pem),
  })
) {
  test(`a .p8 key in a variable loads with ${name}`, async (t) => {
    const world = await World.create(t);
    const pem = fs.readFileSync(world.apns.key_file, "utf8");
    Object.assign(world.apns, { key_file: undefined, key: "${APNS_KEY}" });
    const gateway = await world.start({ env: { APNS_KEY: mangle(pem) } });
    assert.equal((await gateway.send(push)).counts.accepted, 1);
  });
}

test("a mistake in the configuration is named, and no secret is printed", async (t) => {
  const world = await World.create(t);
  assert.equal(world.check().status, 0);
  const typo = world.check((text) => text.replace('"bundle_id"', '"bundel_id"'));
  assert.equal(typo.status, 2);
  assert.match(typo.stderr, /bundel_id[^]*bundle_id/);
  const body = fs.readFileSync(world.apns.key_file, "utf8").split("\n")[2];
  world.apns.key_file = fs.readFileSync(world.apns.key_file, "utf8");
  const misplaced = world.check();
  assert.equal(misplaced.status, 2);
  assert.ok(!(misplaced.stdout + misplaced.stderr).includes(body));
});

test("size is measured on compact UTF-8, to the byte", async (t) => {
  const { gateway, apns } = await launch(t);
  await gateway.send(`{"to":{"tokens":["${T}"]},"body":"${"\\u0436".repeat(1000)}${"\\ud83d\\ude00".repeat(400)}"}`);
  assert.equal(apns.requests[0].payload.aps.alert.body, "ж".repeat(1000) + "😀".repeat(400));
  const room = 4096 - '{"aps":{"alert":{"body":""}}}'.length;
  assert.equal((await gateway.send({ ...push, body: "/".repeat(room) })).counts.accepted, 1);
  assert.match(
    (await gateway.expect(422, "POST", "notifications", { ...push, body: "/".repeat(room + 1) })).detail,
    /4,?097/,
  );
});

test("a time in the wrong unit is refused, not misread", async (t) => {
  const { gateway } = await launch(t);
  for (
    const fields of [{ ttl: 1900000000 }, { ttl: -1 }, { expires_at: 86400 }, { expires_at: "2001-01-01T00:00:00Z" }, {
      ttl: 5,
      expires_at: "2099-01-01T00:00:00Z",
    }]
  ) {
    await gateway.expect(422, "POST", "notifications", { ...push, ...fields });
  }
});

test("text stays text: in headers, queries and the process log", async (t) => {
  const { gateway } = await launch(t);
  await gateway.expect(422, "POST", "notifications", { ...push, collapse_id: "a\r\napns-topic: other" });
  const user = "o'brien+%_\"; --é@example.com";
  await gateway.register({ token: T, user });
  await gateway.send({ to: { users: [user] }, body: "code 481516" });
  assert.deepEqual((await gateway.list(`deliveries?user=${encodeURIComponent(user)}`)).map((r) => r.user), [user]);
  assert.doesNotMatch(gateway.output, new RegExp(`481516|${T}|${ADMIN_KEY}`));
});

test("input past a limit is refused, and the gateway goes on", async (t) => {
  const { gateway } = await launch(t);
  await gateway.expect(413, "POST", "notifications", { ...push, body: "x".repeat(5 << 20) });
  await gateway.expect([400, 422], "POST", "notifications", `{"to":{"all":true},"data":{"a":${"[".repeat(100_000)}`);
  await gateway.expect(422, "POST", "notifications", { to: { users: range(10_001).map(String) }, body: "Hi" });
  await gateway.expect(422, "POST", "notifications", `{"to":{"all":true},"badge":${"9".repeat(30)}}`);
  await gateway.expect(400, "POST", "notifications", Buffer.from('{"to":{"all":true},"body":"caf\xe9"}', "latin1"));
  assert.match(await converse(gateway, head(`X-Long: ${"x".repeat(40_000)}`), /\r\n\r\n/), /^HTTP\/1.1 431/);
  assert.equal((await gateway.send(push)).counts.accepted, 1);
});

test("HTTP/1.1 as clients speak it: chunks, Expect, pipelining; ambiguous framing is refused", async (t) => {
  const { gateway } = await launch(t);
  const body = JSON.stringify(push);
  const chunked = `${head("Transfer-Encoding: chunked")}5\r\n${body.slice(0, 5)}\r\n${
    (body.length - 5).toString(16)
  }\r\n${body.slice(5)}\r\n0\r\n\r\n`;
  const last = head(`content-length: ${body.length}\r\nConnection: close`) + body;
  assert.equal((await converse(gateway, chunked + last)).match(/HTTP\/1.1 202/g).length, 2);
  assert.match(
    await converse(gateway, head("Content-Length: 10\r\nExpect: 100-continue"), /\r\n\r\n/),
    /^HTTP\/1.1 100/,
  );
  assert.match(
    await converse(gateway, `${head("Content-Length: 5\r\nTransfer-Encoding: chunked")}0\r\n\r\n`),
    /^HTTP\/1.1 400/,
  );
});

test("stalled clients are dropped and block nobody", async (t) => {
  const { gateway } = await launch(t, (w) => {
    w.config.limits = { read_timeout: "1s" };
  });
  const stalled = range(300).map(() => net.connect(gateway.port, "127.0.0.1").on("error", () => {}).resume());
  t.after(() => stalled.forEach((socket) => socket.destroy()));
  await Promise.all(stalled.map((socket) => once(socket, "connect")));
  stalled.forEach((socket, n) => n % 2 && socket.write("POST /v1/apps/shop/dev"));
  assert.equal((await gateway.send(push)).counts.accepted, 1);
  await until("the stalled connections to be closed", () => stalled.every((socket) => socket.destroyed), 6);
});

test("the client key is rate-limited, whatever it claims to forward; API keys are not", async (t) => {
  const { gateway } = await launch(t, (w) => {
    w.config.limits = { client_rate: 5 };
  });
  const answers = await Promise.all(
    range(90).map((n) =>
      gateway.call("POST", "devices", { token: token(n), installation: "i".repeat(32) + n }, {
        key: CLIENT_KEY,
        headers: { "x-forwarded-for": `192.0.2.${n}` },
      })
    ),
  );
  const limited = answers.filter((a) => a.status === 429);
  assert.ok(
    limited.length > 30 && limited.length < 90 && limited[0].headers["retry-after"] > 0,
    `${limited.length} limited`,
  );
  await gateway.registerMany(100);
});
