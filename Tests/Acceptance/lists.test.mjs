// Sending to lists, beside erasure, crashes, schedules, the inbox and backups.
import { test } from "node:test";
import { ids, launchWithUsers, members, putList, reached, stall, toList } from "./lib/lists.mjs";
import { onPostgres, onSQLite } from "./lib/trouble.mjs";
import { assert, launch, range, token, until } from "./lib/world.mjs";

const except = (...lists) => ({ to: { all: true }, where: { not: { lists } }, body: "Hi" });
const inUse = async (gateway, name) =>
  assert.equal((await gateway.expect(409, "DELETE", `lists/${name}`)).code, "in_use");

test("a device gets one push, however many lists, topics and names lead to it", async (t) => {
  const { gateway, apns } = await launchWithUsers(t, 400);
  await gateway.register({ token: token(1), topics: ["news"] });
  await gateway.register({ token: token(399), topics: ["news"] });
  await putList(gateway, "a", ids(200));
  await putList(gateway, "b", [...ids(200, 100), "nobody"]);
  await putList(gateway, "c", ["nobody"]);
  const to = { lists: ["a", "b", "c", "a"], users: ["u2", "nobody"], topics: ["news"], tokens: [token(3)] };
  const { counts, coverage } = await gateway.send({ to, body: "Hi" });
  assert.deepEqual([reached(apns), counts.skipped, coverage], [[...range(300), 399], 1, 1]);
});

test("a request names up to 20 lists, and an empty list is nobody", async (t) => {
  const { gateway, apns } = await launchWithUsers(t, 2);
  const names = range(21).map((n) => `list-${n}`);
  for (const name of names) assert.equal((await putList(gateway, name, ["user"])).count, 0);
  for (const request of [toList(...names), except(...names), toList()]) {
    await gateway.expect(422, "POST", "notifications", request);
  }
  await gateway.send(toList(...names.slice(1)));
  assert.deepEqual(reached(apns), []);
  await gateway.send(except(...names.slice(1)));
  assert.deepEqual(reached(apns), [0, 1]);
});

test("a dry run counts what the send then logs, and holds no list", async (t) => {
  const { gateway, apns } = await launchWithUsers(t, 300);
  await putList(gateway, "a", [...ids(250), "nobody"]);
  await putList(gateway, "b", ids(100, 200));
  await putList(gateway, "bought", ids(10));
  const dryRun = (status, request, query = "") =>
    gateway.expect(status, "POST", `notifications?dry_run=true${query}`, request);
  for (const request of [{ ...except("bought"), ...toList("a", "b") }, except("bought")]) {
    const { counts } = await dryRun(200, request);
    const { total, skipped, accepted } = (await gateway.send(request)).counts;
    assert.deepEqual([counts, accepted], [{ total, skipped }, 290]);
  }
  assert.equal((await dryRun(200, except("bought"), "&as_user=u1")).as_user.reason, "Filtered");
  assert.equal((await dryRun(422, toList("missing"))).code, "unknown_list");
  assert.equal(apns.requests.length, 580);
  await gateway.expect(204, "DELETE", "lists/bought");
});

test("a list is in use until the last notification or schedule that names it is gone", async (t) => {
  const { gateway } = await launch(t);
  for (const request of [toList("a"), except("a")]) {
    await gateway.expect(201, "PUT", "lists/a", "u1");
    const { id } = await gateway.enqueue({ ...request, delay: 3600 });
    await inUse(gateway, "a");
    const schedule = await gateway.expect(201, "POST", "schedules", { every: 3600, notification: request });
    await gateway.expect(200, "POST", `notifications/${id}/cancel`);
    await inUse(gateway, "a");
    await gateway.expect(204, "DELETE", `schedules/${schedule.id}`);
    await gateway.expect(204, "DELETE", "lists/a");
    const refusal = await gateway.expect(422, "POST", "schedules", { every: 3600, notification: request });
    assert.equal(refusal.code, "unknown_list");
  }
});

test("of a send and the deletion of its list at the same moment, just one succeeds", async (t) => {
  const { gateway } = await launch(t);
  for (const name of ids(20)) {
    await putList(gateway, name, ["u1"]);
    const send = () => gateway.call("POST", "notifications", { ...toList(name), delay: 3600 });
    const answers = await Promise.all([gateway.call("DELETE", `lists/${name}`), send()]);
    assert.match(answers.map(({ status }) => status).join(), /^(204,422|409,202)$/);
  }
});

test("a repeat is a replay even once its list is gone", async (t) => {
  const { gateway } = await launch(t);
  await putList(gateway, "a", ["u1"]);
  const send = () => gateway.expect(202, "POST", "notifications", toList("a"), { headers: { "idempotency-key": "k" } });
  const first = await gateway.finished(await send());
  await gateway.expect(204, "DELETE", "lists/a");
  assert.equal((await send()).id, first.id);
});

test("each firing of a schedule takes the members of that moment", async (t) => {
  const { gateway, apns } = await launchWithUsers(t, 3);
  await putList(gateway, "a", ["u0", "u1"]);
  await putList(gateway, "bought", ["u1"]);
  await gateway.expect(201, "POST", "schedules", { every: 1, notification: { ...except("bought"), ...toList("a") } });
  const firingReaches = (n) => until(`a push to u${n}`, () => reached(apns).includes(n));
  await firingReaches(0);
  await putList(gateway, "a", ["u1", "u2"]);
  await firingReaches(2);
  assert.ok(!reached(apns).includes(1));
  await putList(gateway, "bought", ["u2"]);
  await firingReaches(1);
});

test("a send goes on excluding those whom the list had when it started", async (t) => {
  const shop = await launchWithUsers(t, 600);
  const { gateway, apns } = shop;
  const [even, odd] = [0, 1].map((rest) => range(300).map((n) => 2 * n + rest));
  await putList(gateway, "bought", even.map((n) => `u${n}`));
  const { sent, release } = await stall(shop, except("bought"));
  await putList(gateway, "bought", odd.map((n) => `u${n}`));
  await inUse(gateway, "bought");
  release();
  await gateway.finished(sent);
  assert.deepEqual(reached(apns), odd);
});

test("a member who is erased during a send is not logged, even if the list has been replaced since", async (t) => {
  const shop = await launchWithUsers(t, 400);
  const { gateway, apns } = shop;
  await putList(gateway, "a", ids(400));
  const { sent, release } = await stall(shop, { ...toList("a"), inbox: true });
  const read = new Set((await gateway.list("deliveries?limit=1000")).map(({ user }) => user));
  const erased = ids(400).filter((user) => !read.has(user)).slice(-2);
  await gateway.expect(204, "DELETE", `users/${erased[0]}`);
  await putList(gateway, "a", ["other"]);
  await gateway.expect(204, "DELETE", `users/${erased[1]}`);
  release();
  const { coverage } = await gateway.finished(sent);
  assert.deepEqual([apns.accepted.length, coverage, (await gateway.get("lists/a")).count], [398, 1, 1]);
  for (const user of erased) {
    const { deliveries, inbox, lists } = await gateway.get(`users/${user}/export`);
    assert.deepEqual([deliveries, inbox, lists], [[], [], []], user);
  }
  const { count, erased_count } = await putList(gateway, "a", ids(400));
  assert.deepEqual([count, erased_count], [398, 2]);
});

test("after a crash, a send goes on with the members that it began with, and logs each once", async (t) => {
  const shop = await launchWithUsers(t, 500);
  const { gateway, apns } = shop;
  await putList(gateway, "a", ids(400));
  await putList(gateway, "bought", ids(50, 350));
  const { sent, release } = await stall(shop, { ...except("bought"), ...toList("a") });
  await putList(gateway, "a", ids(100, 400));
  await putList(gateway, "bought", ids(350));
  await gateway.stop();
  release();
  await gateway.start();
  const { counts } = await gateway.finished(sent, 60);
  assert.deepEqual([[...new Set(reached(apns))], counts.accepted, counts.skipped], [range(350), 350, 50]);
  assert.deepEqual((await gateway.list("deliveries?limit=1000")).map(({ user }) => user).sort(), ids(400).sort());
});

test("each member gets an item as a named user does, with or without a device, unless she is excluded", async (t) => {
  const { gateway } = await launchWithUsers(t, 2);
  await putList(gateway, "a", ["u0", "u1", "no-device", "excluded"]);
  await putList(gateway, "b", ["u0", "no-device"]);
  await putList(gateway, "bought", ["u1", "excluded"]);
  const { id } = await gateway.send({ ...except("bought"), ...toList("a", "b"), inbox: true });
  const items = () =>
    Promise.all(
      ["u0", "no-device", "u1", "excluded"].map(async (user) => (await gateway.list(`users/${user}/inbox`)).length),
    );
  assert.deepEqual(await items(), [1, 1, 0, 0]);
  await gateway.expect(200, "POST", `notifications/${id}/recall`);
  await until("the recall", async () => `${await items()}` === "0,0,0,0");
});

test("erasing a list's only member leaves the notifications and schedules that name the list", async (t) => {
  const { gateway } = await launchWithUsers(t, 1);
  await putList(gateway, "a", ["u0"]);
  const request = { to: { users: ["u0"], lists: ["a"] }, body: "Hi" };
  const { id } = await gateway.enqueue({ ...request, delay: 3600 });
  await gateway.expect(201, "POST", "schedules", { every: 3600, notification: request });
  await gateway.expect(204, "DELETE", "users/u0");
  const { status, body } = await gateway.get(`notifications/${id}`);
  assert.deepEqual([status, body, (await gateway.list("schedules")).length], ["scheduled", "Hi", 1]);
});

test("a restore brings lists back, without those who have been erased since", onSQLite, async (t) => {
  const { world, gateway } = await launch(t);
  const run = (command) => world.run([command, "--config", world.writeConfig(gateway.port), `${world.dir}/backup`]);
  await putList(gateway, "a", ["ivo", "zoe"]);
  assert.equal(run("backup").status, 0);
  await gateway.expect(204, "DELETE", "lists/a");
  await gateway.expect(204, "DELETE", "users/zoe");
  await gateway.stop("SIGTERM");
  assert.equal(run("restore").status, 0);
  await gateway.start();
  await gateway.expect(200, "POST", "resume");
  assert.deepEqual([(await gateway.get("lists/a")).count, await members(gateway, "a")], [1, ["ivo"]]);
});

test("lists, their uses and results move through copy-database", onPostgres, async (t) => {
  let postgres;
  const { world, gateway } = await launch(t, (world) => {
    postgres = world.config.database;
    world.config.database = `${world.dir}/martlet.db`;
  });
  await gateway.registerMany(2, (n) => ({ user: `u${n}` }));
  await putList(gateway, "a", ids(2));
  const { id } = await gateway.send(toList("a"));
  await gateway.register({ token: token(0), opted_out: true });
  await gateway.enqueue({ ...toList("a"), delay: 3600 });
  const lists = await gateway.list("lists");
  await gateway.stop("SIGTERM");
  assert.equal(world.run(["copy-database", "--from", world.config.database, "--to", postgres]).status, 0);

  world.config.database = postgres;
  const copy = await world.start();
  assert.deepEqual(await copy.list("lists"), lists);
  await inUse(copy, "a");
  await copy.register({ token: token(1), opted_out: true });
  await until("both opt-outs", async () => (await copy.get("stats?step=1d")).totals.opt_outs === 2);
  assert.equal((await copy.get(`notifications/${id}`)).opt_outs, 2);
  await putList(copy, "b", ["u7"]);
  assert.deepEqual([await members(copy, "a"), await members(copy, "b")], [ids(2), ["u7"]]);
});
