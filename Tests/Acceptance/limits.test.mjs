// Memory, and what one app or one provider can take from another. Needs cc, prlimit and sqlite3.
import { once } from "node:events";
import fs from "node:fs";
import http2 from "node:http2";
import net from "node:net";
import { test } from "node:test";
import { launchWithClock } from "./lib/clock.mjs";
import { addFCM, droid } from "./lib/fcm.mjs";
import { addOtherApp, hold, importDevices, iso, onSQLite, sqlite, text, to } from "./lib/trouble.mjs";
import { assert, freePort, Gateway, launch, MARTLET, range, sleep, token, until, World } from "./lib/world.mjs";

const heapMiB = (gateway) =>
  fs.readFileSync(`/proc/${gateway.process.pid}/status`, "utf8").match(/RssAnon:\s*(\d+)/)[1] / 1024;

test("a backlog of large requests is sent within 512 MiB", async (t) => {
  const world = await World.create(t);
  const port = await freePort();
  const gateway = await world.adopt(
    new Gateway([`--data=${512 << 20}`, "--core=0", MARTLET, "serve", "--config", world.writeConfig(port)], port, {
      binary: "prlimit",
    }),
  );
  await gateway.register({ token: token(0), user: "u" });
  await gateway.send({ to, body: "Warm" });
  await gateway.expect(200, "POST", "pause");
  const names = range(1000).map((n) => `${n}-`.padEnd(250, "x"));
  const request = JSON.stringify({ to, body: "Hi", where: { not: { users: names, topics: names } } });
  for (let n = 0; n < 1000; n += 1) await gateway.enqueue(request);
  await gateway.call("POST", "resume").catch(() => {});
  await until("the end", () => !gateway.running || world.production.accepted.length > 1000, 30);
  assert.ok(gateway.running, `it died of ${gateway.process.signalCode}`);
});

test("a slow FCM does not make the iPhones of a campaign expire", async (t) => {
  const world = await World.create(t);
  await addFCM(t, world);
  const slow = http2.createSecureServer(
    { ...world.tls, settings: { maxConcurrentStreams: 100 } },
    (request, response) => {
      request.resume().on("end", () => setTimeout(() => response.end('{"name":"projects/shop/messages/1"}'), 1000));
    },
  ).listen(0, "127.0.0.1");
  await once(slow, "listening");
  t.after(() => slow.close());
  Object.assign(world.config.apps.shop.fcm, { url: `https://localhost:${slow.address().port}`, max_connections: 1 });
  const gateway = await world.start();
  for (let first = 0; first < 6000; first += 100) {
    await importDevices(gateway, 100, (n) => (n % 2 ? { token: droid(n), provider: "fcm" } : {}), first);
  }
  await gateway.finished(await gateway.enqueue({ to: { all: true }, body: "Goal", ttl: 8 }));
  assert.equal(world.production.accepted.length, 3000, "iPhones reached");
});

test("one app's scheduled sends do not make another app's expire", async (t) => {
  const { gateway, shift } = await launchWithClock(t, addOtherApp);
  await gateway.expect(200, "POST", "pause");
  const at = Date.now() + 600_000;
  const batch = JSON.stringify({ notifications: range(1000).map(() => ({ to, body: "Reminder", send_at: iso(at) })) });
  for (let n = 0; n < 150; n += 1) await gateway.expect(202, "POST", "notifications/batch", batch);
  shift(at - Date.now() - 2000);
  gateway.app = "other";
  const timed = await gateway.enqueue({ to: { tokens: [token(0)] }, body: "Kick-off", send_at: iso(at + 100), ttl: 2 });
  const { counts, finished_at: finishedAt } = await gateway.finished(timed, 40);
  assert.equal(counts.accepted, 1, `it was looked at ${Date.parse(finishedAt) - at} ms late`);
});

test("one app's waiting callers leave room for other apps, /healthz and resume", async (t) => {
  const { gateway } = await launch(t, addOtherApp);
  await gateway.expect(200, "POST", "pause");
  const callers = range(21).map(() => new Gateway([], gateway.port));
  t.after(() => {
    for (const caller of callers) caller.session?.destroy();
  });
  for (const caller of callers) {
    await caller.call("GET", "/healthz");
    for (const n of range(960)) {
      caller.call("POST", "notifications?wait=30", { to: { tokens: [token(n)] }, body: "Hi" }).catch(() => {});
    }
    await sleep(100);
  }
  await sleep(4000);
  const status = async (...request) => (await gateway.call(...request)).status;
  assert.deepEqual([
    await status("GET", "/healthz"),
    await status("POST", "/v1/apps/other/notifications", { to: { tokens: [token(0)] }, body: "Code" }),
    await status("POST", "resume"),
  ], [200, 202, 200]);
});

test("a due local_time campaign leaves room for small APNs sends while FCM is down", async (t) => {
  const { gateway } = await launch(t, async (world) => {
    await addFCM(t, world);
    world.config.apps.shop.fcm.url = `https://localhost:${await freePort()}`;
    world.config.limits = { max_queued: 2000 };
  });
  await importDevices(gateway, 5000, (n) => ({ token: droid(n), provider: "fcm" }));
  await gateway.enqueue({ to: { all: true }, body: "Campaign", local_time: iso(Date.now()).slice(0, 16) });
  await sleep(4000);
  assert.equal((await gateway.call("POST", "notifications", { to: { tokens: [token(0)] }, body: "Code" })).status, 202);
});

test("a paced notification whose app has left the settings ends, and lets retention go on", onSQLite, async (t) => {
  const { world, gateway } = await launch(t, (w) => {
    addOtherApp(w);
    w.config.retention = "2s";
  });
  await importDevices(gateway, 1000);
  await gateway.enqueue({ to: { all: true }, body: "Paced", rate: 5, ttl: 1 });
  await sleep(500);
  delete world.config.apps.shop;
  world.writeConfig(gateway.port);
  await gateway.expect(204, "POST", "/v1/reload");
  gateway.app = "other";
  await gateway.send({ to: { tokens: range(100).map(token) }, body: "Hi", collapse_id: "x" });
  await sleep(18_000);
  assert.equal(sqlite(world, "SELECT count(*) FROM collapse_marks"), "0", "the other app's collapse marks");
});

test("the topics of large requests that wait take no memory", async (t) => {
  const { gateway } = await launch(t);
  await gateway.expect(200, "POST", "pause");
  for (let n = 0; n < 150; n += 1) {
    await gateway.enqueue({ to: { topics: range(10_000).map((i) => `${n}-${i}-`.padEnd(200, "x")) }, body: "Hi" });
  }
  const mib = heapMiB(gateway);
  assert.ok(mib < 250, `the heap has ${Math.round(mib)} MiB`);
});

/** Starts so many sends that wait, each caller on a connection of its own. Gives the statuses as they come. */
async function startWaiting(t, gateway, count) {
  const statuses = [];
  const callers = range(count / 500).map(() => new Gateway([], gateway.port, { app: gateway.app }));
  const hangUp = () => {
    for (const caller of callers) caller.session?.destroy();
  };
  t.after(hangUp);
  const request = { to: { tokens: [token(0)] }, body: "Hi" };
  for (const caller of callers) {
    await caller.call("GET", "/healthz");
    for (const _ of range(500)) {
      caller.call("POST", "notifications?wait=30", request).then(({ status }) => statuses.push(status), () => {});
    }
    await gateway.enqueue(request);
  }
  return { statuses, hangUp };
}

test("callers past an app's share of waiting get 202 at once, and those who hang up free their places", async (t) => {
  const { gateway } = await launch(t);
  await gateway.expect(200, "POST", "pause");
  const { statuses, hangUp } = await startWaiting(t, gateway, 4500);
  await until("the answers past the share", () => statuses.length >= 500);
  assert.deepEqual(statuses, range(500).map(() => 202));
  hangUp();
  await until("a caller to wait its whole second", async () => {
    const began = performance.now();
    await gateway.expect(202, "POST", "notifications?wait=1", { to: { tokens: [token(0)] }, body: "Hi" });
    return performance.now() - began >= 900;
  });
});

test("the default limits on connections, waiting callers and bodies fit 512 MiB together", async (t) => {
  const { gateway } = await launch(t, addOtherApp);
  let peak = 0;
  const watch = setInterval(() => {
    if (gateway.running) peak = Math.max(peak, heapMiB(gateway));
  }, 20);
  t.after(() => clearInterval(watch));
  for (const app of ["other", "shop"]) {
    gateway.app = app;
    await gateway.expect(200, "POST", "pause");
    await startWaiting(t, gateway, 10_000);
  }
  const sockets = [];
  t.after(() => {
    for (const socket of sockets) socket.destroy();
  });
  const preface = Buffer.concat([
    Buffer.from("PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n"),
    Buffer.from([0, 0, 0, 4, 0, 0, 0, 0, 0]),
  ]);
  for (const _ of range(90)) {
    const opened = range(100).map(() => net.connect(gateway.port, "127.0.0.1").on("error", () => {}));
    sockets.push(...opened);
    await Promise.all(opened.map((socket) => {
      socket.write(preface);
      return once(socket, "data");
    }));
  }
  const large = JSON.stringify({ to: { topics: range(10_000).map((n) => `${n}-`.padEnd(250, "x")) }, body: "Hi" });
  await Promise.all(range(60).map(() => gateway.call("POST", "notifications", large)));
  clearInterval(watch);
  assert.ok(peak < 480, `the heap peaked at ${Math.round(peak)} MiB`);
});

const silentFCM = async (t, world, maxQueued) => {
  await addFCM(t, world);
  const silent = http2.createSecureServer(world.tls, (request) => request.resume()).listen(0, "127.0.0.1");
  await once(silent, "listening");
  t.after(() => silent.close());
  world.config.apps.shop.fcm.url = `https://localhost:${silent.address().port}`;
  world.config.limits = { max_queued: maxQueued };
};
const android = (n) => ({ token: droid(n), provider: "fcm", user: `u${n}` });

test("many requests of 150 users leave room for small sends while FCM is silent", async (t) => {
  const { gateway } = await launch(t, (world) => silentFCM(t, world, 3200));
  await importDevices(gateway, 150, android);
  for (let n = 0; n < 40; n += 1) await gateway.enqueue({ to: { users: range(150).map((n) => `u${n}`) }, body: "Hi" });
  await sleep(1500);
  await gateway.expect(200, "POST", "notifications?wait=5", { to: { tokens: range(50).map(token) }, body: "Code" });
});

for (const audience of [{ all: true }, { users: range(2000).map((n) => `u${n}`) }]) {
  test(`iPhones go on when a silent FCM holds all of a campaign's share, to ${Object.keys(audience)}`, async (t) => {
    const { gateway, apns } = await launch(t, (world) => silentFCM(t, world, 400));
    await importDevices(gateway, 1000, android);
    await importDevices(gateway, 1000, undefined, 1000);
    await gateway.enqueue({ to: audience, body: "Hi" });
    await until("the iPhones", () => apns.accepted.length === 1000, 8);
  });
}

test("a timed send leaves as soon as its app is back in the settings", async (t) => {
  const { world, gateway, apns } = await launch(t, addOtherApp);
  await gateway.enqueue({ to: { tokens: [token(0)] }, body: "Hi", delay: 1 });
  for (const shop of [undefined, world.config.apps.shop]) {
    await sleep(shop ? 2000 : 0);
    world.config.apps.shop = shop;
    world.writeConfig(gateway.port);
    await gateway.expect(204, "POST", "/v1/reload");
  }
  await until("the push", () => apns.accepted.length, 5);
});

test("paced pushes that a stalled provider has kept waiting do not leave together", async (t) => {
  const { gateway, apns } = await launch(t, (world) => {
    world.apns.max_connections = 1;
    world.production.streamLimit = 100;
  });
  await gateway.send({ to: { tokens: [token(0)] }, body: "Warm" });
  const open = hold(apns);
  await gateway.enqueue({ to: { tokens: range(100).map(token) }, body: "Busy" });
  await gateway.enqueue({ to: { tokens: range(200).map(token) }, body: "Paced", rate: 30 });
  await sleep(3000);
  open();
  await sleep(500);
  const paced = apns.requests.filter((request) => text(request) === "Paced").length;
  assert.ok(paced > 0 && paced < 45, `${paced} left`);
});
