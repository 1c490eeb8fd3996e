// Preferences, quiet hours, caps, badges, placeholders and segments.
import { test } from "node:test";
import { droid, launchWithFCM } from "./lib/fcm.mjs";
import { assert, CLIENT_KEY, launch, range, refuse, sleep, token, until, userToken } from "./lib/world.mjs";

const u1 = { to: { users: ["u1"] } };
const everyone = { to: { all: true } };
const withPurposes = (purposes, more) => (world) => Object.assign(world.config.apps.shop, { purposes }, more);
const patch = (gateway, user, fields) => gateway.expect(200, "PATCH", `users/${user}`, fields);
const outcomes = ({ deliveries }) => deliveries.map((d) => d.reason ?? d.status).sort();
const reached = (apns) => apns.accepted.map((r) => parseInt(r.token.slice(-8), 16)).sort((a, b) => a - b);
/** A window of quiet hours, in hours from now in UTC. */
const hours = (from, to) => {
  const at = (offset) => new Date(Date.now() + offset * 3600e3).toISOString().slice(11, 16);
  return { from: at(from), to: at(to) };
};

test("an opt-out follows the user to her new phone, and a required purpose cannot be turned off", async (t) => {
  const { gateway } = await launch(t, withPurposes({ orders: { required: true }, news: {}, offers: { opt_in: true } }));
  await gateway.register({ token: token(1), user: "u1" });
  assert.deepEqual(outcomes(await gateway.send({ ...u1, body: "Hi", purpose: "offers" })), ["OptedOut"]);
  await patch(gateway, "u1", { preferences: { news: false, offers: true } });
  await gateway.expect(204, "POST", "devices/unregister", { token: token(1) });
  await gateway.register({ token: token(2), user: "u1" });
  for (
    const [purpose, outcome] of [["news", "OptedOut"], ["offers", "accepted"], ["orders", "accepted"], [
      undefined,
      "accepted",
    ]]
  ) {
    assert.deepEqual(outcomes(await gateway.send({ ...everyone, body: "Hi", purpose })), [outcome], purpose);
  }
  await gateway.expect(422, "PATCH", "users/u1", { preferences: { orders: false } });
  await gateway.expect(422, "POST", "notifications", { ...u1, body: "Hi", purpose: "nwes" });
  const { preferences, devices } = await gateway.get("users/u1");
  assert.deepEqual([preferences, devices.map((d) => d.token)], [{ news: false, offers: true }, [token(2)]]);
  await gateway.expect(204, "DELETE", "users/u1");
  await gateway.expect(404, "GET", "users/u1");
});

test("require_purpose leaves no way round", async (t) => {
  const { gateway } = await launch(t, withPurposes({ news: {} }, { require_purpose: true }));
  const notification = { ...u1, body: "Hi" };
  assert.equal((await gateway.expect(422, "POST", "notifications", notification)).pointer, "/purpose");
  const { items } = await gateway.expect(202, "POST", "notifications/batch", {
    notifications: [notification, { ...notification, purpose: "news" }],
  });
  assert.deepEqual(items.map((item) => item.error?.status), [422, undefined]);
  await gateway.expect(422, "POST", "schedules", { every: 3600, notification });
});

test("a device that has opted out stays so when it registers again", async (t) => {
  const { gateway } = await launch(t);
  await gateway.register({ token: token(1), user: "u1", opted_out: true });
  await gateway.register({ token: token(1), user: "u2" });
  assert.deepEqual(outcomes(await gateway.send({ to: { tokens: [token(1)] }, body: "Hi" })), ["OptedOut"]);
  await gateway.register({ token: token(1), opted_out: false });
  assert.deepEqual(outcomes(await gateway.send({ to: { users: ["u2"] }, body: "Hi" })), ["accepted"]);
});

test("an app sets its own person's preferences, and nobody else's", async (t) => {
  const { gateway } = await launch(t, withPurposes({ orders: { required: true }, news: {} }));
  const client = (status, route, body) => gateway.expect(status, "POST", route, body, { key: CLIENT_KEY });
  const [hers, anonymous] = ["a".repeat(32), "b".repeat(32)];
  await client(201, "devices", { token: token(1), installation: hers, user_token: userToken({ sub: "u1" }) });
  await client(201, "devices", { token: token(2), installation: anonymous });
  await gateway.register({ token: token(3), user: "u3" });
  const { purposes } = await client(200, "preferences", { installation: hers, preferences: { news: false } });
  assert.deepEqual(Object.fromEntries(purposes.map((p) => [p.name, [p.required, p.enabled]])), {
    orders: [true, true],
    news: [false, false],
  });
  await client(200, "preferences", { installation: anonymous, preferences: { news: false } });
  await client(404, "preferences", { installation: "c".repeat(32), preferences: { news: false } });
  await gateway.expect(403, "PATCH", "users/u3", { preferences: { news: false } }, { key: CLIENT_KEY });
  assert.deepEqual((await gateway.get("users/u1")).preferences, { news: false });
  assert.deepEqual(outcomes(await gateway.send({ ...everyone, body: "Hi", purpose: "news" })), [
    "OptedOut",
    "OptedOut",
    "accepted",
  ]);
});

test("a change of mind counts until the moment of sending", async (t) => {
  const { gateway, apns } = await launch(t, (world) => {
    withPurposes({ news: {} })(world);
    Object.assign(world.config.retry, { initial: "4s", max: "4s" });
  });
  await gateway.registerMany(4, (n) => ({ user: `u${n}`, topics: ["news"] }));
  apns.answer = () => (apns.requests.length <= 4 ? refuse(429, "TooManyRequests") : undefined);
  const sent = await gateway.enqueue({
    to: { topics: ["news"] },
    where: { not: { topics: ["muted"] } },
    body: "Hi",
    purpose: "news",
  });
  await until("four refusals", () => apns.requests.length === 4);
  await Promise.all([
    patch(gateway, "u0", { preferences: { news: false } }),
    gateway.register({ token: token(1), topics: ["news", "muted"] }),
    gateway.register({ token: token(2), topics: [] }),
  ]);
  await gateway.finished(sent);
  assert.deepEqual(outcomes({ deliveries: await gateway.list(`deliveries?notification=${sent.id}`) }), [
    "Filtered",
    "Filtered",
    "OptedOut",
    "accepted",
  ]);
});

test("quiet hours hold, skip or hush, by each device's own clock", async (t) => {
  const quiet = hours(-1, 2);
  const { gateway, apns } = await launch(
    t,
    withPurposes({
      held: { quiet_hours: quiet },
      skipped: { quiet_hours: quiet, during_quiet_hours: "skip" },
      hushed: { during_quiet_hours: "silent" },
      orders: { required: true },
    }),
  );
  await gateway.register({ token: token(1), user: "u1" });
  await gateway.register({ token: token(2), user: "u2", time_zone: "Asia/Tokyo" });
  const held = await gateway.enqueue({ ...everyone, body: "Hi", purpose: "held" });
  const waiting = await until(
    "one to be held",
    async () =>
      (await gateway.list(`deliveries?status=queued&notification=${held.id}`)).find((d) => d.reason === "QuietHours"),
  );
  assert.deepEqual([waiting.user, waiting.next_attempt_at.slice(11, 16)], ["u1", quiet.to]);
  await until("Tokyo to get its push", () => apns.accepted.length > 0);
  assert.deepEqual(reached(apns), [2]);
  assert.deepEqual(outcomes(await gateway.send({ ...everyone, body: "Hi", purpose: "skipped" })), [
    "QuietHours",
    "accepted",
  ]);
  assert.deepEqual(outcomes(await gateway.send({ ...u1, content_available: true, purpose: "skipped" })), ["accepted"]);

  await patch(gateway, "u1", { quiet_hours: quiet });
  const last = async (purpose) => {
    await gateway.send({ ...u1, body: "Hi", sound: "default", purpose });
    return apns.accepted.at(-1).payload.aps;
  };
  assert.deepEqual(await last("hushed"), { alert: { body: "Hi" }, "interruption-level": "passive" });
  assert.equal((await last("orders")).sound, "default");
});

test("a cap counts people, holds against racing senders, and survives a restart", async (t) => {
  const { world, gateway, apns } = await launch(t, withPurposes({ offers: { caps: [{ count: 2, per: "1h" }] } }));
  await gateway.registerMany(3, () => ({ user: "u1" }));
  apns.answer = () => (apns.requests.length <= 2 ? refuse(429, "TooManyRequests") : undefined);
  const offer = (n) => ({ ...(n % 2 ? u1 : everyone), body: `offer ${n}`, purpose: "offers" });
  const sent = await Promise.all(range(10).map((n) => gateway.send(offer(n))));
  assert.deepEqual(sent.map((each) => each.counts.accepted).sort(), [0, 0, 0, 0, 0, 0, 0, 0, 3, 3]);
  await gateway.stop();
  assert.deepEqual(outcomes(await (await world.start()).send(offer(1))), ["Capped", "Capped", "Capped"]);
});

test("a cap's window rolls", async (t) => {
  const { gateway } = await launch(t, withPurposes({ offers: { caps: [{ count: 1, per: "4s" }] } }));
  await gateway.register({ token: token(1), user: "u1" });
  const offer = async () => outcomes(await gateway.send({ ...u1, body: "Hi", purpose: "offers" }))[0];
  assert.deepEqual([await offer(), await sleep(1000).then(offer), await sleep(3200).then(offer)], [
    "accepted",
    "Capped",
    "accepted",
  ]);
});

test("each person's badge counts once for a notification, and a retry carries the same number", async (t) => {
  const { gateway, apns } = await launch(t);
  await gateway.registerMany(3, (n) => ({ user: n < 2 ? "u1" : "u2", topics: ["room"] }));
  await patch(gateway, "u1", { badge: 4 });
  const badges = (each) => apns.requests.filter((r) => r.token === each).map((r) => r.payload.aps.badge);
  apns.answer = (request) => (badges(request.token).length === 1 ? refuse(429, "TooManyRequests") : undefined);
  await gateway.send({ to: { topics: ["room"] }, body: "Hi", badge_increment: 1 });
  assert.deepEqual(range(3).map(token).map(badges), [[5, 5], [5, 5], [1, 1]]);
  await gateway.send({ to: { users: ["u2"] }, badge_increment: -9 });
  assert.deepEqual([apns.accepted.at(-1).payload.aps.badge, (await gateway.get("users/u1")).badge], [0, 5]);
});

test("placeholders take tags as text, once", async (t) => {
  const { gateway, apns } = await launch(t);
  const name = 'Zo"ë & {{ plan }}\\';
  await gateway.registerMany(
    3,
    (n) => ({ user: `u${n}`, locale: n === 1 ? "fr" : "en", tags: { name: n < 2 ? "device" : "" } }),
  );
  await patch(gateway, "u0", { tags: { name, plan: "pro" } });
  const push = {
    ...everyone,
    body: 'Hi {{ name }}, {{plan | default: "friend"}}',
    localized: { fr: { body: "Salut {{name}}" } },
    link: "https://shop.example/?n={{ name }}",
    data: { who: ["{{ name }}"] },
  };
  assert.deepEqual(outcomes(await gateway.send({ ...push, personalize: true })), [
    "MissingTag",
    "accepted",
    "accepted",
  ]);
  const [first, second] = range(2).map((n) => apns.accepted.find((r) => r.token === token(n)).payload);
  assert.deepEqual([first.aps.alert.body, first.who, [...new URL(first.link).searchParams]], [
    `Hi ${name}, pro`,
    [name],
    [["n", name]],
  ]);
  assert.equal(second.aps.alert.body, "Salut device");
  const { preview } = await gateway.expect(200, "POST", "notifications?dry_run=true&as_user=u1", {
    ...push,
    personalize: true,
  });
  assert.equal(preview.apns.payload.aps.alert.body, "Salut device");
  await gateway.send({ ...u1, body: "{{ name }}" });
  assert.equal(apns.accepted.at(-1).payload.aps.alert.body, "{{ name }}");
  await gateway.expect(422, "POST", "notifications", { ...u1, body: "{{ name", personalize: true });
});

test("a long text is cut to fit each provider, between whole emoji", async (t) => {
  const { gateway, apns, fcm } = await launchWithFCM(t);
  await gateway.register({ token: token(1), user: "u1" });
  const family = "👨‍👩‍👧‍👦";
  assert.equal(
    (await gateway.send({ ...u1, title: "Ana", body: family.repeat(600), data: { chat: 7 }, truncate: true })).counts
      .accepted,
    2,
  );
  for (const body of [apns.accepted[0].payload.aps.alert.body, fcm.messages[0].notification.body]) {
    assert.match(body, new RegExp(`^(${family}){140,}…$`, "u"));
  }
  assert.ok(Buffer.byteLength(apns.accepted[0].text) > 4096 - Buffer.byteLength(family));
  assert.ok(Buffer.byteLength(fcm.messages[0].notification.body) < 4096);
  await gateway.expect(422, "POST", "notifications", {
    to: { tokens: [droid(0)], provider: "fcm" },
    body: "Hi",
    data: { x: "x".repeat(5000) },
    truncate: true,
  });
});

test("where compares versions, numbers and times, and can leave out one device", async (t) => {
  const { gateway, apns } = await launch(t);
  const versions = ["5.1.9", "5.2", "5.10.0", undefined];
  await gateway.registerMany(
    4,
    (n) => ({ user: `u${n}`, app_version: versions[n], tags: n < 3 ? { score: ["9", "10", "many"][n] } : {} }),
  );
  await gateway.expect(200, "POST", "devices/import", `token,registered_at\n${token(4)},2020-01-01T00:00:00Z\n`);
  await patch(gateway, "u3", { tags: { score: "11" } });
  const reach = async (where) => {
    apns.requests.length = 0;
    await gateway.send({ ...everyone, body: "Hi", where });
    return reached(apns);
  };
  assert.deepEqual(await reach({ app_version: { gte: "5.2" } }), [1, 2]);
  assert.deepEqual(await reach({ tags: { score: { gte: 10 } } }), [1, 3]);
  assert.deepEqual(await reach({ tags: { score: { exists: false } } }), [4]);
  assert.deepEqual(
    await reach({ seen_within: 86_400, not: { devices: [(await gateway.device(token(0))).id], users: ["u1"] } }),
    [2, 3],
  );
});

test("percentiles split people, not devices, and always the same way", async (t) => {
  const { gateway, apns } = await launch(t);
  await gateway.registerMany(2000, (n) => ({ user: `u${n >> 1}` }));
  const reach = async (percentile) => {
    apns.requests.length = 0;
    await gateway.send({ ...everyone, body: "Hi", where: { percentile } });
    return reached(apns);
  };
  const [canary, rest] = [await reach({ lt: 10 }), await reach({ gte: 10 })];
  assert.ok(canary.length > 120 && canary.length < 280, `${canary.length} of 2,000`);
  assert.ok(canary.every((n) => canary.includes(n ^ 1)));
  assert.deepEqual([...canary, ...rest].sort((a, b) => a - b), range(2000));
  assert.deepEqual(await reach({ lt: 10 }), canary);
});
