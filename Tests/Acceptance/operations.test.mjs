// What operators do: move in, look things up, watch, erase, keep the database small.
import { execFile } from "node:child_process";
import { createHmac } from "node:crypto";
import { once } from "node:events";
import http from "node:http";
import { text } from "node:stream/consumers";
import { test } from "node:test";
import { promisify } from "node:util";
import { gzipSync } from "node:zlib";
import { ADMIN_KEY, assert, launch, MARTLET, refuse, token, until } from "./lib/world.mjs";

const importing = (gateway, body, query = "") =>
  gateway.expect(200, "POST", `devices/import${query}`, body, {
    headers: { "content-type": "application/octet-stream" },
  });
const owners = async (gateway) =>
  Object.fromEntries((await gateway.list("devices?status=active")).map((d) => [d.token, d.user]));

test("a spreadsheet's CSV imports like a clean one, and names its bad rows", async (t) => {
  const { gateway } = await launch(t);
  await gateway.register({ token: token(3), user: "newer" });
  const csv = `\ufeffDevices, March\r\n\r\nToken ; User\r\n${token(1).toUpperCase()};Zoë\r\n;\r\n1,2E+63;u2\r\n${
    token(3)
  };older\r\n`;
  assert.equal((await importing(gateway, csv, "?dry_run=true")).created, 1);
  const { created, skipped, rejected } = await importing(gateway, csv);
  assert.deepEqual([created, skipped, rejected.map((r) => r.row)], [1, 1, [6]]);
  assert.deepEqual(await owners(gateway), { [token(1)]: "Zoë", [token(3)]: "newer" });
});

test("a gzipped OneSignal export imports, without its opt-outs and e-mail rows", async (t) => {
  const { gateway } = await launch(t);
  await importing(
    gateway,
    gzipSync([
      "id,identifier,session_count,language,timezone,device_type,device_model,tags,invalid_identifier,external_user_id,timezone_id",
      `00000000-0000-4000-8000-000000000001,${
        token(1)
      },4,fr,3600,0,"iPhone15,2","{""plan"":""pro""}",f,u1,Europe/Paris`,
      `00000000-0000-4000-8000-000000000002,${token(2)},1,en,0,0,"iPad8,1",{},t,u2,`,
      "00000000-0000-4000-8000-000000000003,someone@example.com,1,en,0,11,,{},f,u3,",
    ].join("\n")),
  );
  assert.deepEqual(await owners(gateway), { [token(1)]: "u1" });
  const { locale, time_zone: zone, tags } = await gateway.device(token(1));
  assert.deepEqual([locale, zone, tags], ["fr", "Europe/Paris", { plan: "pro" }]);
});

for (const format of ["csv", "ndjson"]) {
  test(`a ${format} export imports whole into another gateway`, async (t) => {
    const [{ gateway: from }, { gateway: to }] = [await launch(t), await launch(t)];
    const device = {
      token: token(1),
      user: "=SUM(1,2)",
      topics: ["a,b", "c"],
      tags: { note: 'x"y' },
      environment: "sandbox",
      kind: "voip",
    };
    await from.register(device);
    const exported = (await from.call("GET", `devices?format=${format}`)).text;
    if (format === "csv") assert.doesNotMatch(exported, /(^|,)"?=SUM/m, "a spreadsheet would run this cell");
    await importing(to, exported);
    const copy = await to.device(token(1));
    assert.deepEqual(Object.fromEntries(Object.keys(device).map((name) => [name, copy[name]])), device);
  });
}

test("erasing a user leaves no trace of her id or tokens", async (t) => {
  const { gateway } = await launch(t);
  await gateway.register({ token: token(1), user: "erase-me" });
  await gateway.register({ token: token(2), user: "keep-me" });
  const { id } = await gateway.send({ to: { users: ["erase-me", "keep-me"] }, body: "Hi" });
  await gateway.expect(204, "DELETE", "users/erase-me");
  const everything = JSON.stringify([
    await gateway.list("devices"),
    await gateway.list("deliveries"),
    await gateway.get(`notifications/${id}`),
  ]);
  assert.doesNotMatch(everything, new RegExp(`erase-me|${token(1)}`));
  assert.match(everything, /keep-me/);
});

test("retention removes finished work and nothing that waits", async (t) => {
  const { gateway } = await launch(t, (w) => {
    w.config.retention = "2s";
  });
  const later = await gateway.enqueue({ to: { tokens: [token(1)] }, body: "Later", delay: 3600 });
  const old = await gateway.send({ to: { tokens: [token(1)] }, body: "Old" });
  await until("the log to empty", async () => !(await gateway.list("deliveries")).length, 20);
  assert.equal((await gateway.get(`notifications/${later.id}`)).status, "scheduled");
  assert.notEqual((await gateway.send({ to: { tokens: [token(1)] }, body: "New" })).id, old.id);
});

test("a webhook is signed, and retried across a crash", async (t) => {
  const secret = Buffer.from("0123456789abcdef0123456789abcdef");
  const calls = [];
  let status = 500;
  const receiver = http.createServer(async (request, response) => {
    calls.push({ headers: request.headers, body: await text(request).catch(() => ""), status });
    response.writeHead(status).end();
  }).listen(0, "127.0.0.1");
  await once(receiver, "listening");
  t.after(() => receiver.close());
  const { gateway, apns } = await launch(t, (w) => {
    w.config.apps.shop.webhooks = [{
      url: `http://127.0.0.1:${receiver.address().port}/hook`,
      secret: `whsec_${secret.toString("base64")}`,
      events: ["device.retired"],
    }];
  });
  await gateway.register({ token: token(1) });
  apns.answer = () => refuse(410, "Unregistered", { timestamp: Date.now() + 1 });
  await gateway.send({ to: { all: true }, body: "Hi" });
  await until("a first call", () => calls.length);
  await gateway.stop();
  status = 204;
  await gateway.start();
  // On PostgreSQL, a crash before the refusal is recorded leaves the event claimed for its lease of 30 seconds.
  const seconds = process.env.MARTLET_TEST_POSTGRES ? 45 : 15;
  const { headers, body } = await until("a successful call", () => calls.find((call) => call.status === 204), seconds);
  assert.equal(headers["webhook-id"], calls[0].headers["webhook-id"]);
  assert.equal(
    headers["webhook-signature"],
    `v1,${
      createHmac("sha256", secret).update(`${headers["webhook-id"]}.${headers["webhook-timestamp"]}.${body}`).digest(
        "base64",
      )
    }`,
  );
  assert.deepEqual([JSON.parse(body).type, JSON.parse(body).data.token], ["device.retired", token(1)]);
});

test("metrics count outcomes, behind their own scope", async (t) => {
  const prometheus = { key: "metrics-key-0123456789" };
  const { gateway } = await launch(t, (w) => {
    w.config.api_keys.prometheus = { ...prometheus, scopes: ["metrics"] };
  });
  await gateway.send({ to: { tokens: [token(1), token(2)] }, body: "Hi" });
  await gateway.expect(401, "GET", "/metrics", undefined, { key: null });
  await gateway.expect(403, "GET", "deliveries", undefined, prometheus);
  await until("two accepted", async () =>
    /^martlet_deliveries_total\{[^}]*status="accepted"[^}]*\} 2$/m
      .test((await gateway.call("GET", "/metrics", undefined, prometheus)).text));
});

test("the command line sends a simulator's .apns file and reads the log", async (t) => {
  const { world, gateway, apns } = await launch(t);
  const env = { PATH: process.env.PATH, MARTLET_URL: gateway.url, MARTLET_KEY: ADMIN_KEY, MARTLET_APP: "shop" };
  const martlet = async (...args) => (await promisify(execFile)(MARTLET, args, { env })).stdout;
  await gateway.register({ token: token(1), user: "u1" });
  await martlet(
    "send",
    "--user",
    "u1",
    "--payload",
    world.write("red.apns", '{"Simulator Target Bundle":"com.example.shop","aps":{"alert":"Red"}}'),
  );
  assert.deepEqual(apns.requests[0].payload, { aps: { alert: "Red" } });
  assert.match(await martlet("logs", "--user", "u1"), /accepted/);
  apns.answer = () => refuse(400, "BadTopic");
  await assert.rejects(
    martlet("send", "--user", "u1", "--body", "Hi"),
    ({ code, stdout, stderr }) => code === 1 && /BadTopic/.test(stdout + stderr),
  );
});
