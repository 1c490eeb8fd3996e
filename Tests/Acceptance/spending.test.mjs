// What was never sent costs nothing.
import { test } from "node:test";
import { HOUR, launchWithClock } from "./lib/clock.mjs";
import { addCap, hold, importDevices, iso, outcome, text, to } from "./lib/trouble.mjs";
import { assert, launch, range, sleep, token, until } from "./lib/world.mjs";

test("replacing a capped campaign in mid-flight leaves nobody without either version", async (t) => {
  const { gateway, apns } = await launch(t, addCap);
  await importDevices(gateway, 3000);
  const open = hold(apns);
  const campaign = { to: { all: true }, purpose: "ads", label: "sale" };
  const first = await gateway.enqueue({ ...campaign, body: "Typo" });
  await until("a push", () => apns.requests.length);
  await sleep(500);
  const second = await gateway.enqueue({ ...campaign, body: "Mended", replace: true });
  open();
  await gateway.finished(first);
  await gateway.finished(second);
  assert.equal(3000 - new Set(apns.accepted.map((request) => request.token)).size, 0, "people who got neither");
});

/** All its streams are taken until `open` is called. */
async function launchBusy(t) {
  const launched = await launch(t, (world) => {
    addCap(world);
    world.apns.max_connections = 1;
    world.production.streamLimit = 20;
  });
  await launched.gateway.register({ token: token(0), user: "u" });
  await launched.gateway.send({ to, body: "Warm" });
  const open = hold(launched.apns);
  await launched.gateway.enqueue({ to: { tokens: range(20, 1).map(token) }, body: "Busy" });
  await sleep(300);
  return { ...launched, open };
}

test("a push that is skipped because of a late opt-out adds nothing to the badge", async (t) => {
  const { gateway, open } = await launchBusy(t);
  const ad = await gateway.enqueue({ to, body: "Ad", purpose: "ads", badge_increment: 1 });
  await gateway.expect(200, "PATCH", "users/u", { preferences: { ads: false } });
  open();
  assert.equal((await gateway.finished(ad)).counts.skipped, 1);
  assert.equal((await gateway.get("users/u")).badge, 0, "the badge");
});

test("a push that is too large for its person gives back the cap and the badge", async (t) => {
  const { gateway } = await launch(t, addCap);
  await gateway.register({ token: token(0), user: "u" });
  await gateway.expect(200, "PATCH", "users/u", { tags: { name: "x".repeat(250) } });
  const ad = { to, purpose: "ads", badge_increment: 1, personalize: true };
  assert.equal(outcome(await gateway.send({ ...ad, body: "{{ name }}".repeat(20) })), "failed MessageTooLarge");
  assert.equal(outcome(await gateway.send({ ...ad, body: "Short" })), "accepted");
  assert.equal((await gateway.get("users/u")).badge, 1);
});

test("of two pushes with one collapse_id that quiet hours hold, the newer gets the cap", async (t) => {
  const clockAt = (hours) => iso(Date.now() + hours * HOUR).slice(11, 16);
  const quiet = { quiet_hours: { from: clockAt(-1), to: clockAt(1) } };
  const { gateway, apns, downFor } = await launchWithClock(t, (world) => addCap(world, "24h", quiet));
  await importDevices(gateway, 1500);
  const sale = { to: { all: true }, purpose: "ads", collapse_id: "sale" };
  const sent = [await gateway.enqueue({ ...sale, body: "Old" }), await gateway.enqueue({ ...sale, body: "New" })];
  await until("both to be held", async () => (await gateway.get("")).queued === 3002);
  await downFor(2 * HOUR);
  for (const notification of sent) await gateway.finished(notification);
  assert.deepEqual(apns.accepted.map(text), Array(1501).fill("New"));
});

test("the newer gets the cap also while the older is waiting for a stream", async (t) => {
  const { gateway, open } = await launchBusy(t);
  const ad = { to, purpose: "ads", collapse_id: "sale" };
  const sent = [await gateway.enqueue({ ...ad, body: "Old" }), await gateway.enqueue({ ...ad, body: "New" })];
  await sleep(200);
  open();
  assert.deepEqual([
    (await gateway.finished(sent[0])).counts.cancelled,
    (await gateway.finished(sent[1])).counts.accepted,
  ], [1, 1]);
});

test("the badges of later pushes leave out one that is cancelled", async (t) => {
  const { gateway, apns, open } = await launchBusy(t);
  const sent = [];
  for (const body of ["A", "B", "C"]) sent.push(await gateway.enqueue({ to, body, badge_increment: 1 }));
  await gateway.expect(200, "POST", `notifications/${sent[0].id}/cancel`);
  await sleep(300);
  open();
  await gateway.finished(sent[2]);
  assert.deepEqual(apns.accepted.flatMap(({ payload }) => payload.aps.badge ?? []), [1, 2]);
});

test("a push whose credential is refused costs nothing", async (t) => {
  const { gateway, apns } = await launch(t, addCap);
  await gateway.register({ token: token(0), user: "u" });
  apns.answer = () => ({ status: 403, reason: "InvalidProviderToken" });
  await gateway.finished(await gateway.enqueue({ to, body: "Ad", purpose: "ads", badge_increment: 1, ttl: 2 }));
  assert.equal((await gateway.get("users/u")).badge, 0);
});
