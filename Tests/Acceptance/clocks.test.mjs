// Clocks that step, jump and come back, and downtime.
import { test } from "node:test";
import { HOUR, launchWithClock } from "./lib/clock.mjs";
import { addCap, importDevices, iso, onPostgres, outcome, text, to } from "./lib/trouble.mjs";
import { assert, sleep, until } from "./lib/world.mjs";

const YEAR = 365 * 24 * HOUR;

test("a clock that steps back two seconds does not drop the newest push of a collapse_id", async (t) => {
  const { gateway, shift } = await launchWithClock(t);
  await gateway.send({ to, body: "Shipped", collapse_id: "order" });
  shift(-2000);
  assert.equal(outcome(await gateway.send({ to, body: "Delivered", collapse_id: "order" })), "accepted");
});

test("a schedule and a paced campaign go on after the clock was a day ahead for a moment", async (t) => {
  const { gateway, apns, shift } = await launchWithClock(t);
  await importDevices(gateway, 300);
  await gateway.expect(201, "POST", "schedules", { every: 1, notification: { to, body: "Tick" } });
  await gateway.enqueue({ to: { all: true }, body: "Paced", rate: 10, ttl: 7 * 86_400 });
  await sleep(1500);
  shift(24 * HOUR);
  await sleep(1500);
  shift(0);
  await sleep(1000);
  apns.requests.length = 0;
  await sleep(5000);
  assert.deepEqual([...new Set(apns.requests.map(text))].sort(), ["Paced", "Tick"]);
});

test("a schedule's missed firing is not sent once its ttl has run out", async (t) => {
  const { gateway, apns, downFor } = await launchWithClock(t);
  const due = new Date(Date.now() + 2 * HOUR);
  await gateway.expect(201, "POST", "schedules", {
    cron: `${due.getUTCMinutes()} ${due.getUTCHours()} * * *`,
    notification: { to, body: "Good morning", ttl: 600 },
  });
  await downFor(68 * HOUR);
  assert.deepEqual(apns.requests.map(text), []);
});

test("a schedule and a cap recover when the clock comes back while the gateway is stopped", async (t) => {
  const { gateway, apns, shift, downFor } = await launchWithClock(t, (world) => addCap(world, "1s"));
  await gateway.expect(201, "POST", "schedules", { every: 1, notification: { to, body: "Tick" } });
  shift(YEAR);
  await gateway.send({ to, body: "Ad", purpose: "ads" });
  await sleep(1500);
  await downFor(0);
  apns.requests.length = 0;
  await until("a firing", () => apns.requests.length);
  assert.equal(outcome(await gateway.send({ to, body: "Ad", purpose: "ads" })), "accepted");
  assert.match(gateway.output, /a clock that is ahead/);
});

for (const isRestarted of [false, true]) {
  test(`a year ahead deletes and retires nothing${isRestarted ? ", across a restart" : ""}`, async (t) => {
    const { gateway, shift, downFor } = await launchWithClock(t, (world) => {
      world.config.retention = "12s";
      world.config.apps.shop.retire_after = "30d";
    });
    await gateway.send({ to, body: "Hi" });
    if (isRestarted) await downFor(YEAR);
    else shift(YEAR);
    await sleep(isRestarted ? 6000 : 7500);
    assert.equal((await gateway.get("deliveries")).items.length, 1);
    assert.deepEqual((await gateway.get("devices")).items.map(({ status }) => status), ["active"]);
    assert.match(gateway.output, isRestarted ? /stopped for/ : /the clock has jumped forward/);
  });
}

test("after an outage, neither a local_time push nor a paced send goes out many hours late", async (t) => {
  const { gateway, apns, downFor } = await launchWithClock(t);
  const local = await gateway.enqueue({ to, body: "Local", local_time: iso(Date.now() + 2 * HOUR).slice(0, 16) });
  const paced = await gateway.enqueue({ to, body: "Paced", delay: 7200, rate: 10, ttl: 600 });
  await downFor(20 * HOUR);
  assert.equal((await gateway.finished(local)).counts.skipped, 1);
  assert.equal((await gateway.finished(paced)).counts.expired, 1);
  assert.deepEqual(apns.requests, []);
});

test("a clock that is behind for a moment opens no cap and cuts no delay short", async (t) => {
  const { gateway, apns, shift } = await launchWithClock(t, (world) => addCap(world, "5m"));
  await gateway.send({ to, body: "Ad", purpose: "ads" });
  await gateway.enqueue({ to, body: "Later", delay: 300 });
  for (const offset of [-600_000, 0, -600_000, 0]) {
    shift(offset);
    await sleep(1700);
  }
  assert.equal(outcome(await gateway.send({ to, body: "Ad", purpose: "ads" })), "skipped Capped");
  assert.deepEqual(apns.requests.map(text), ["Ad"]);
});

test("a node whose clock is far ahead of the others does not start", onPostgres, async (t) => {
  const { world, gateway, shift } = await launchWithClock(t);
  await gateway.stop("SIGTERM");
  await world.start();
  shift(YEAR);
  gateway.readySeconds = 40;
  await assert.rejects(gateway.start(), /the nodes that are running say/);
});
