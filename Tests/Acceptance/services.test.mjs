// Web Push against services that are many, odd or in trouble, and the ways in which subscriptions come and go.
import { once } from "node:events";
import fs from "node:fs";
import http from "node:http";
import http2 from "node:http2";
import https from "node:https";
import net from "node:net";
import { test } from "node:test";
import { addWebPush, PushService } from "./lib/webpush.mjs";
import { assert, CLIENT_KEY, freePort, launch, range, token, until } from "./lib/world.mjs";

const hi = { to: { all: true }, body: "Hi" };

async function launchWithWeb(t, settings = {}) {
  let vapid;
  const launched = await launch(t, (world) => {
    vapid = addWebPush(world);
    Object.assign(world.config.apps.shop.webpush, settings);
  });
  const newService = (options) => PushService.start(t, launched.world.tls, vapid.publicKey, options);
  const service = await newService();
  /** Imports subscriptions, and gives the report. */
  const add = (subscriptions) =>
    launched.gateway.expect(200, "POST", "devices/import", subscriptions.map((one) => JSON.stringify(one)).join("\n"));
  const at = (origin, path = "/p") => ({ ...service.subscribe(), endpoint: origin + path });
  return { ...launched, newService, service, add, at };
}

async function listen(t, server, host = "127.0.0.1", port = 0) {
  const sockets = new Set();
  server.on("connection", (socket) => {
    sockets.add(socket.on("error", () => {}).on("close", () => sockets.delete(socket)));
  });
  await once(server.listen(port, host), "listening");
  t.after(() => {
    server.close();
    for (const socket of sockets) socket.destroy();
  });
  return server.address().port;
}

const descriptors = (gateway) => fs.readdirSync(`/proc/${gateway.process.pid}/fd`).length;

test("ten thousand hosts that never answer take a bounded number of descriptors, and delay nobody", async (t) => {
  const hosts = range(10_000).map((n) => `127.1.${Math.floor(n / 250)}.${1 + n % 250}`);
  const { gateway, service, add, at } = await launchWithWeb(t, {
    hosts: ["localhost", ...hosts],
    request_timeout: "60s",
  });
  await add([service.subscribe()]);
  await gateway.send(hi);

  // Every address of 127.0.0.0/8 is this machine's, but a server answers on those that it has bound only.
  const port = await listen(t, net.createServer(), hosts[0]);
  for (const host of hosts.slice(1, 400)) await listen(t, net.createServer(), host, port);
  await add([...hosts.map((host) => at(`https://${host}:${port}`)), ...range(999).map(() => service.subscribe())]);
  let peak = 0;
  const { id } = await gateway.enqueue(hi);
  await until("the healthy service to get all of its pushes", async () => {
    peak = Math.max(peak, descriptors(gateway));
    return service.requests.length === 1001 && (await gateway.get(`notifications/${id}`)).coverage === 1;
  }, 30);
  assert.ok(peak < 256 + 64, `${peak} descriptors`);
});

for (
  const [manner, makeServer] of [["take connections", () => net.createServer()], [
    "shake hands",
    (tls) => http2.createSecureServer(tls),
  ]]
) {
  test(`150 services that ${manner} and never answer delay a new one's first push by seconds only`, async (t) => {
    const { world, gateway, service, add, at } = await launchWithWeb(t, { request_timeout: "60s" });
    const dead = [];
    for (const _ of range(150)) {
      dead.push(at(`https://localhost:${await listen(t, makeServer(world.tls), "127.0.0.1")}`));
    }
    await add(dead);
    await gateway.enqueue(hi);
    await gateway.register({ provider: "webpush", subscription: service.subscribe(), user: "new" });
    await gateway.enqueue({ to: { users: ["new"] }, body: "Hi" });
    await until("the new service to get its push", () => service.requests.length, 15);
  });
}

test("more services than connections all get their pushes", async (t) => {
  const { gateway, newService, add } = await launchWithWeb(t);
  const services = await Promise.all(range(300).map((n) => newService({ onlyHTTP1: n % 2 === 0 })));
  await add(services.flatMap((service) => [service.subscribe(), service.subscribe()]));
  assert.equal((await gateway.finished(await gateway.enqueue(hi))).counts.accepted, 600);
  assert.ok(services.every(({ requests }) => requests.length === 2));
});

test("what waits for a service that is down says why, survives a crash, and leaves when it is back", async (t) => {
  const { world, gateway, add, at } = await launchWithWeb(t);
  const port = await freePort();
  await add(range(1000).map((n) => at(`https://localhost:${port}`, `/secret-${n}`)));
  const sent = await gateway.enqueue(hi);
  const { detail, hint } = await until(
    "a reason",
    async () => (await gateway.list("deliveries?status=queued")).find(({ reason }) => reason === "ConnectFailed"),
  );
  assert.match(`${detail} ${hint}`, /refused.* cannot be reached|cannot connect/);
  assert.doesNotMatch(gateway.output, /secret-/);
  await gateway.stop();

  const paths = new Set();
  const answer = (request, response) => paths.add(request.resume().url) && response.writeHead(201).end();
  const restarted = await world.start();
  await listen(t, https.createServer(world.tls, answer), "127.0.0.1", port);
  assert.deepEqual([(await restarted.finished(sent)).counts.accepted, paths.size], [1000, 1000]);
});

test("HTTP/1.1 in its other forms: a close after each answer, an interim answer, chunks, and no end", async (t) => {
  const { world, gateway, add, at } = await launchWithWeb(t);
  const endless = (response) => response.write("x".repeat(4096), () => response.destroyed || endless(response));
  const port = await listen(
    t,
    https.createServer(world.tls, (request, response) =>
      request.resume().on("end", () => {
        if (request.url === "/endless") return endless(response.writeHead(400));
        if (request.url === "/raw") return request.socket.end("HTTP/1.0 403 No\r\n\r\nuntil the close");
        if (request.url !== "/chunks-0123456789") return response.writeHead(201, { connection: "close" }).end();
        response.writeContinue();
        response.writeHead(400).write("no such ");
        response.end(request.url);
      })),
  );
  const paths = ["/endless", "/raw", "/chunks-0123456789", ...range(50).map((n) => `/${n}`)];
  await add(paths.map((path) => at(`https://localhost:${port}`, path)));
  const { counts, deliveries } = await gateway.send(hi);
  const details = deliveries.filter(({ status }) => status === "failed").map(({ detail }) => detail.slice(0, 20));
  assert.deepEqual([counts.accepted, details.sort()], [50, ["no such /<token>", "until the close", "x".repeat(20)]]);
});

test("a long answer over HTTP/2 is cut off, and a service that refuses topics gets none", async (t) => {
  const { gateway, service, add } = await launchWithWeb(t);
  await add([service.subscribe()]);
  service.answer = () => ({ status: 400, body: "y".repeat(5_000_000) });
  assert.match((await gateway.send(hi)).deliveries[0].detail, /^y{500}/);
  service.answer = ({ headers }) => headers.topic && { status: 400, body: '{"reason":"BadWebPushTopic"}' };
  for (const _ of range(2)) assert.equal((await gateway.send({ ...hi, collapse_id: "a" })).counts.accepted, 1);
  assert.equal(service.requests.filter(({ headers }) => headers.topic).length, 1);
});

test("a proxy is asked for a named host, and never for one that a wildcard led to a private address", async (t) => {
  const asked = [];
  const proxy = http.createServer().on("connect", ({ url }, client) => {
    asked.push(url);
    const server = net.connect(url.split(":")[1], "127.0.0.1", () => client.write("HTTP/1.1 200 OK\r\n\r\n"));
    server.on("error", () => client.destroy()).pipe(client).pipe(server);
  });
  const { world, gateway, service, add } = await launchWithWeb(t, { proxy: `127.0.0.1:${await listen(t, proxy)}` });
  await add([service.subscribe()]);
  assert.equal((await gateway.send(hi)).counts.accepted, 1);
  for (const hosts of [["local*"], ["vendors"]]) {
    world.config.apps.shop.webpush.hosts = hosts;
    world.writeConfig(gateway.port);
    await gateway.expect(204, "POST", "/v1/reload");
    assert.equal((await gateway.send(hi)).deliveries[0].reason, "EndpointNotAllowed");
  }
  assert.deepEqual(asked, [new URL(service.origin).host]);
});

test("an endpoint is a token everywhere, and a new subscription keeps the device", async (t) => {
  const { gateway, service } = await launchWithWeb(t);
  const [old, fresh] = [service.subscribe(), service.subscribe()];
  const client = (route, body) =>
    gateway.expect([200, 201, 204], "POST", route, { installation: "i".repeat(32), ...body }, { key: CLIENT_KEY });
  const { id } = await client("devices", { subscription: old });
  assert.equal((await client("devices", { subscription: fresh, previous_token: old.endpoint })).id, id);
  assert.equal((await gateway.device(encodeURIComponent(fresh.endpoint))).id, id);

  const { deliveries } = await gateway.send({
    to: { tokens: [fresh.endpoint, old.endpoint] },
    body: "Hi",
    encrypt: true,
  });
  assert.deepEqual(deliveries.map(({ status, reason }) => reason ?? status).sort(), ["NoPublicKey", "accepted"]);
  const keyless = await gateway.expect(422, "POST", "devices", { provider: "webpush", token: old.endpoint });
  assert.equal(keyless.pointer, "/subscription");
  await client("devices/unregister", { token: fresh.endpoint });
  assert.deepEqual(await gateway.list("devices"), []);
});

test("OneSignal's web rows come in where they have keys, and only the scope devices exports them", async (t) => {
  const { world, gateway, service } = await launchWithWeb(t);
  const { endpoint, keys } = service.subscribe();
  const rows = [
    "identifier,device_type,web_auth,web_p256",
    `${endpoint},5,${Buffer.from(keys.auth, "base64url").toString("base64")},${keys.p256dh}`,
    `${service.subscribe().endpoint},8,,`,
    `https://elsewhere.example/1,5,${keys.auth},${keys.p256dh}`,
    `${token(1)},0,,`,
  ];
  const report = await gateway.expect(200, "POST", "devices/import", rows.join("\n"));
  assert.deepEqual([report.created, report.skipped, report.rejected.length], [2, 1, 1], JSON.stringify(report));
  assert.equal((await gateway.send(hi)).counts.accepted, 2);

  const key = "reader-key-0123456789";
  world.config.api_keys.reader = { key, scopes: ["read"] };
  world.writeConfig(gateway.port);
  await gateway.expect(204, "POST", "/v1/reload");
  const exported = async (options) => (await gateway.call("GET", "devices?format=ndjson", undefined, options)).text;
  assert.deepEqual([(await exported()).includes(keys.auth), (await exported({ key })).includes(keys.auth)], [
    true,
    false,
  ]);
});

test("an app with only webpush: options, data_only, sizes, and a key from martlet key", async (t) => {
  const { world, gateway, service, add } = await launchWithWeb(t);
  delete world.config.apps.shop.apns;
  world.writeConfig(gateway.port);
  await gateway.expect(204, "POST", "/v1/reload");
  await add([service.subscribe()]);

  const web = { require_interaction: true, actions: [{ action: "pay", title: "Pay", link: "/pay" }] };
  await gateway.send({ ...hi, link: "shop://orders", web });
  await gateway.send({ to: hi.to, data: { n: 1 }, web: { data_only: true } });
  const [{ message: { notification } }, { message }] = service.requests;
  assert.deepEqual(
    [notification.navigate, notification.requireInteraction, notification.actions[0].navigate, message],
    ["https://shop.example/", true, "https://shop.example/pay", { n: 1 }],
  );
  const long = { ...hi, body: "é".repeat(3000) };
  assert.equal((await gateway.expect(422, "POST", "notifications", long)).code, "payload_too_large");
  assert.equal((await gateway.send({ ...long, truncate: true })).counts.accepted, 1);
  assert.ok(service.requests[2].body.length > 4090);

  world.config.apps.shop.webpush.key_file = world.write("new.pem", world.run(["key", "--vapid"]).stdout);
  assert.match(world.run(["check", "--config", world.writeConfig(1)]).stdout, /webpush production: the key is sound/);
});

test("a cancellation and a 429 both stop what waits in a service's line", async (t) => {
  const { world, gateway, add, at } = await launchWithWeb(t, { max_connections: 1 });
  const waiting = [];
  const server = https.createServer(world.tls, (request, response) => waiting.push(response) && request.resume());
  const port = await listen(t, server);
  await add(range(200).map((n) => at(`https://localhost:${port}`, `/${n}`)));
  const sent = await gateway.enqueue(hi);
  await until("the first push", () => waiting.length);
  await gateway.expect(200, "POST", `notifications/${sent.id}/cancel`);
  waiting[0].writeHead(201).end();
  assert.deepEqual([(await gateway.finished(sent)).counts.cancelled, waiting.length], [199, 1]);

  server.on("request", (_, response) => response.writeHead(429, { "retry-after": "60" }).end());
  await gateway.enqueue(hi);
  const isTold = ({ reason }) => reason === "TooManyRequests";
  await until(
    "all to wait",
    async () => (await gateway.list("deliveries?status=queued")).filter(isTold).length === 200,
  );
  assert.equal(waiting.length, 1 + 20);
});

test("a service that allows no request gives its pushes back", async (t) => {
  const { world, gateway, add, at } = await launchWithWeb(t, { request_timeout: "200ms" });
  const port = await listen(t, http2.createSecureServer({ ...world.tls, settings: { maxConcurrentStreams: 0 } }));
  await add([at(`https://localhost:${port}`)]);
  const { deliveries: [{ status, reason }] } = await gateway.send({ ...hi, ttl: 2 });
  assert.deepEqual([status, reason], ["expired", "NoAnswer"]);
});
