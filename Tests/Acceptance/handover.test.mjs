// Ownership where it meets restoring, importing, erasing and waiting.
import { test } from "node:test";
import { app, as, launchShop, secret } from "./lib/shop.mjs";
import { assert, range, token, until } from "./lib/world.mjs";

const onSQLite = { skip: Boolean(process.env.MARTLET_TEST_POSTGRES) };
const user = (id) => ({ to: { users: [id] } });
const toToken = (n) => ({ to: { tokens: [token(n)] } });

/** Takes a backup, lets `meanwhile` happen, and goes back to the backup. */
async function restoreAfter({ world, gateway }, meanwhile) {
  const run = (command) => world.run([command, "--config", world.writeConfig(gateway.port), `${world.dir}/backup`]);
  assert.equal(run("backup").status, 0);
  await meanwhile();
  await gateway.stop("SIGTERM");
  assert.equal(run("restore").status, 0);
  await gateway.start();
  await gateway.expect(200, "POST", "resume");
}

test("a restore does not sign a phone out because one of its tokens was unregistered", onSQLite, async (t) => {
  const shop = await launchShop(t);
  await shop.phone.register(1, as("alice"));
  await shop.phone.register(2, { kind: "liveactivity", activity: "order" });
  await restoreAfter(shop, () => shop.phone.call("devices/unregister", { token: token(2) }));
  assert.deepEqual([await shop.reached(user("alice")), (await shop.gateway.list("devices")).length], [["1"], 1]);
});

for (const [event, fields] of [["reinstall", {}], ["new secret", { previous_installation: secret("phone") }]]) {
  test(`after a restore, an app that has had a ${event} since keeps its user and can sign out`, onSQLite, async (t) => {
    const shop = await launchShop(t);
    await shop.phone.register(1, as("alice"));
    await restoreAfter(shop, () => shop.other.register(1, { ...as("alice"), topics: ["news"], ...fields }));
    assert.deepEqual(await shop.reached(user("alice"), { to: { topics: ["news"] } }), ["1", "1"]);
    assert.equal((await shop.other.signOut({ token: token(1) })).status, 204);
    assert.deepEqual(await shop.reached(user("alice")), [""]);
  });
}

for (const fields of [{}, as("alice")]) {
  const who = fields.user_token ? "first user" : "guest";
  test(`what waits for a guest is not a stranger's who signs in on her token, and goes to its ${who}`, async (t) => {
    const { gateway, apns, phone, mallory } = await launchShop(t);
    await phone.register(1);
    await gateway.expect(200, "POST", "pause");
    await gateway.expect(201, "POST", "schedules", { every: 2, notification: { ...toToken(1), body: "Pill" } });
    await mallory.register(1, as("mallory"));
    assert.doesNotMatch(JSON.stringify(await gateway.get("users/mallory/export")), /Pill/);
    await phone.register(1, fields);
    await gateway.expect(204, "DELETE", "users/mallory");
    await gateway.expect(200, "POST", "resume");
    await until("a firing", () => apns.accepted.some((request) => /Pill/.test(request.text)));
  });
}

test("no import gives a token back to a user who was taken off it, or signed out before it came", async (t) => {
  const { gateway, reached, importing, phone, other } = await launchShop(t);
  await importing("", "token,user", ...[1, 2, 3].map((n) => `${token(n)},alice`));
  await gateway.register({ token: token(1), user: "bob" });
  await gateway.expect(204, "POST", "devices/sign_out", { token: token(2) });
  await phone.register(3, as("bob"));
  await other.signOut({ token: token(4) });
  await gateway.expect(204, "POST", "devices/sign_out", { token: token(5), user: "alice" });
  for (const time of ["", "2099-01-01T00:00:00Z"]) {
    const rows = [1, 2, 3, 4, 5].map((n) => `${token(n)},alice,${time}`);
    assert.equal((await importing("?overwrite=true", "token,user,registered_at", ...rows)).skipped_by.newer, 5);
  }
  assert.deepEqual(await reached(user("alice"), user("bob")), ["", "1,3"]);
});

test("no import brings an erased user back, until she has come back herself", async (t) => {
  const { gateway, reached, importing } = await launchShop(t);
  const importUser = () => gateway.expect(200, "POST", "users/import?overwrite=true", '{"id":"zoe","tags":{"a":"1"}}');
  await importUser();
  await gateway.expect(204, "DELETE", "users/zoe");
  const answers = [await importUser(), await importing("", "token,user", `${token(1)},zoe`)];
  assert.deepEqual([answers.map((answer) => answer.skipped_by.newer), await reached(user("zoe"))], [[1, 1], [""]]);
  await gateway.expect(404, "GET", "users/zoe");
  await gateway.expect(200, "PATCH", "users/zoe", { locale: "fr" });
  assert.equal((await importUser()).updated, 1);
});

test("an opt-out holds for a device's old token, and an import's reaches its new one", async (t) => {
  const { reached, importing, phone, other } = await launchShop(t);
  await phone.register(1, { opted_out: true });
  await phone.register(2, { previous_token: token(1) });
  await other.register(3, as("alice"));
  await other.register(4, { previous_token: token(3) });
  await importing("", "token,opted_out", `${token(3)},true`);
  assert.deepEqual(await reached(toToken(1), toToken(2), user("alice")), ["", "", ""]);
});

test("a waiting send to a token does not follow a stranger who registers it and then replaces it", async (t) => {
  const { gateway, other } = await launchShop(t);
  await gateway.expect(200, "POST", "pause");
  const tokens = range(101).map(token);
  const sent = await gateway.enqueue({ to: { tokens }, body: "Hi" });
  await other.register(1, as("mallory"));
  await other.register(999, { previous_token: token(1) });
  await gateway.expect(200, "POST", "resume");
  assert.equal((await gateway.finished(sent)).counts.accepted, 100);
  const items = await gateway.list("deliveries?status=cancelled");
  assert.deepEqual(items.map(({ token, reason }) => [token, reason]), [[token(1), "UserChanged"]]);
  assert.match(items[0].hint, /token that the request named was replaced/);
});

test("a misspelt purpose in off_purposes is refused by PATCH, and named by an import", async (t) => {
  const { gateway, importing } = await launchShop(t);
  const { id } = await gateway.register({ token: token(1) });
  assert.equal(
    (await gateway.expect(422, "PATCH", `devices/${id}`, { off_purposes: ["Offers"] })).code,
    "unknown_purpose",
  );
  const { warnings } = await importing("", "token,user,off_purposes", `${token(2)},a,offer`, `${token(3)},b,offers`);
  assert.deepEqual(warnings.map((warning) => warning.match(/has (\w+)/)[1]), ["offer"]);
});

test("an export has each text that erasure takes, also where the request had a bad token beside her", async (t) => {
  const { gateway } = await launchShop(t);
  const phone = app(gateway, "hers");
  await phone.register(1);
  const sent = [await gateway.send({ ...toToken(1), body: "Before" })];
  await phone.register(1, as("zoe"));
  sent.push(await gateway.send({ to: { users: ["zoe"], tokens: ["null"] }, body: "Diagnosis" }));
  const { notifications } = await gateway.get("users/zoe/export");
  assert.deepEqual(notifications.map(({ request }) => request.body).sort(), ["Before", "Diagnosis"]);
  await gateway.expect(204, "DELETE", "users/zoe");
  for (const { id } of sent) assert.equal((await gateway.get(`notifications/${id}`)).body, null);
});

test("a key that can only send does not see another key's label", async (t) => {
  const key = "send-only-key-0123456789";
  const { gateway } = await launchShop(t, (world) => world.config.api_keys.sender = { key, scopes: ["send"] });
  const { id } = await gateway.enqueue({ ...toToken(1), body: "Hi", label: "zoe-diagnosis", delay: 60 });
  for (const [method, path] of [["GET", ""], ["POST", "/pause"], ["POST", "/cancel"]]) {
    assert.equal((await gateway.call(method, `notifications/${id}${path}`, undefined, { key })).json.label, null);
  }
});

test("signing out after a reinstall also signs out the earlier installation, whose secret may have survived", async (t) => {
  const shop = await launchShop(t);
  await shop.phone.register(1, as("alice"));
  await shop.other.register(1, as("alice"));
  await shop.other.signOut();
  assert.equal((await shop.phone.call("inbox")).json.code, "user_not_allowed");
  assert.equal((await shop.phone.register(1)).status, 200);
  assert.deepEqual(await shop.reached(user("alice")), [""]);
});

test("what she turned off as a guest gives her no inbox item, unless it reaches another device of hers", async (t) => {
  const { gateway, phone, other, reached } = await launchShop(t);
  await phone.register(1);
  await phone.choose({ offers: false });
  await phone.register(1, as("alice"));
  const offer = { purpose: "offers", inbox: true };
  assert.deepEqual(await reached({ ...offer, ...user("alice") }, { ...offer, to: { all: true } }), ["", ""]);
  assert.equal((await gateway.get("users/alice/inbox")).unread, 0);
  await other.register(2, as("alice"));
  assert.deepEqual(await reached({ ...offer, ...user("alice") }), ["2"]);
  assert.equal((await gateway.get("users/alice/inbox")).unread, 1);
});

test("an export has the schedules that reach her through an earlier push, and when she was looked up", async (t) => {
  const { gateway, phone } = await launchShop(t);
  await phone.register(1, as("alice"));
  const { id } = await gateway.send({ ...user("alice"), body: "Hi" });
  await gateway.expect(201, "POST", "schedules", {
    every: 3600,
    notification: { to: { reached: [id] }, body: "Pill" },
  });
  const { schedules, audited } = await gateway.get("users/alice/export");
  assert.deepEqual(schedules.map(({ notification }) => notification.body), ["Pill"]);
  assert.deepEqual(audited.map(({ action, at }) => [action, typeof at]), [["user.export", "string"]]);
  assert.deepEqual((await gateway.get("users/bob/export")).schedules, []);
});
