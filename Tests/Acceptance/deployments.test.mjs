// What real settings files, backends and receivers send.
import { once } from "node:events";
import fs from "node:fs";
import http from "node:http";
import path from "node:path";
import { json } from "node:stream/consumers";
import { test } from "node:test";
import { droid } from "./lib/fcm.mjs";
import { launchGorush, said, u1 } from "./lib/field.mjs";
import { assert, BUNDLE_ID, launch, range, refuse, token, until, World } from "./lib/world.mjs";

test("a database that is not plainly a path or a PostgreSQL address is named, and never repeated", async (t) => {
  const world = await World.create(t);
  for (
    const database of [
      "Host=db;Username=martlet;Password=made-up",
      "martlet:made-up@db/martlet",
      "jdbc:postgresql://db/martlet?password=made-up",
      "postgres:/martlet:made-up@db",
      "sqlite:///made-up.db",
      "file:made-up.db?mode=memory",
      ":memory:",
      "~/made-up.db",
      "postgres",
    ]
  ) {
    world.config.database = database;
    for (const outcome of [world.check(), world.run(["serve", "--config", world.writeConfig(1)])]) {
      assert.match(said(outcome), /database must be the path of a SQLite file, or a PostgreSQL address/, database);
      assert.doesNotMatch(said(outcome), /made-up/);
    }
  }
  fs.mkdirSync(path.join(world.dir, "data"));
  for (world.config.database of ["data", "new/"]) assert.match(said(world.check()), /database is the folder/);
  world.config.database = "./a=b:c.db";
  assert.equal(world.check().status, 0);
});

test("an empty tag is absent on a device, on a user, in where and in a placeholder", async (t) => {
  const { gateway, apns } = await launch(t);
  const { id, tags } = await gateway.register({
    token: token(1),
    user: "u1",
    tags: { name: "Ana", plan: "pro", room: "" },
  });
  assert.deepEqual(tags, { name: "Ana", plan: "pro" });
  assert.deepEqual((await gateway.expect(200, "PATCH", `devices/${id}`, { tags: { plan: "" } })).tags, { name: "Ana" });
  assert.deepEqual((await gateway.expect(200, "PATCH", "users/u1", { tags: { name: "" } })).tags, {});
  await gateway.send({
    ...u1,
    personalize: true,
    body: "Hi {{ name }}",
    where: { tags: { plan: "", room: { exists: false } } },
  });
  assert.deepEqual(apns.accepted.map(({ payload }) => payload.aps.alert.body), ["Hi Ana"]);
});

test("the settings' quiet hours may have seconds too", async (t) => {
  const world = await World.create(t);
  const check = (from) => {
    world.config.apps.shop.purposes = { offers: { quiet_hours: { from, to: "07:00:00" } } };
    return world.check();
  };
  assert.equal(check("22:00:00").status, 0);
  assert.match(said(check("22:00:30")), /whole minutes/);
});

test("nowplaying and accessory go to their own kinds of token, and need a whole payload", async (t) => {
  const { gateway, apns } = await launch(t);
  for (const [n, kind] of ["app", "nowplaying", "accessory"].entries()) {
    await gateway.register({ token: token(n), user: "u1", kind });
  }
  for (const [n, type] of [[1, "nowplaying"], [2, "accessory"]]) {
    const preview = await gateway.expect(200, "POST", "notifications?dry_run=true&as_user=u1", {
      ...u1,
      push_type: type,
      apns: { payload: { aps: {} } },
    });
    assert.deepEqual([preview.counts.total, preview.as_user.device_id], [1, (await gateway.device(token(n))).id]);
    assert.equal(preview.preview.apns.headers["apns-topic"], `${BUNDLE_ID}.push-type.${type}`);
    assert.equal(
      (await gateway.expect(422, "POST", "notifications", { ...u1, push_type: type, body: "Hi" })).pointer,
      "/push_type",
    );
  }
  assert.deepEqual(apns.accepted, []);
});

test("a webhook's 410 ends that event, and no other", async (t) => {
  const calls = [];
  const receiver = http.createServer(async (request, response) => {
    response.writeHead(calls.push((await json(request)).data.id) === 1 ? 410 : 204).end();
  }).listen(0, "127.0.0.1");
  await once(receiver, "listening");
  t.after(() => receiver.close().closeAllConnections());
  const { gateway } = await launch(t, ({ config }) => {
    const url = `http://127.0.0.1:${receiver.address().port}/`;
    config.apps.shop.webhooks = [{ url, secret: `whsec_${"A".repeat(32)}`, events: ["notification.done"] }];
  });
  const ids = [];
  for (const count of [1, 2]) {
    ids.push((await gateway.send({ to: { tokens: [token(1)] }, body: "Hi" })).id);
    await until("the call", () => calls.length >= count);
  }
  await until(
    "an empty backlog",
    async () => /^martlet_webhook_backlog\S* 0$/m.test((await gateway.call("GET", "/metrics")).text),
  );
  assert.deepEqual(calls, ids);
  assert.match(gateway.output, /refused an event for good/);
});

test("with sync, a refused key is named for every token of a large request, and Android's are not held", async (t) => {
  const { apns, sandbox, fcm, push } = await launchGorush(t);
  apns.answer = sandbox.answer = () => refuse(403, "InvalidProviderToken");
  const tokens = range(5000).map(token);
  for (const round of ["before the route is paused", "after"]) {
    const { logs } = await push({ platform: 1, tokens, message: "Hi" }, {
      platform: 2,
      tokens: [droid(1)],
      message: "Hi",
    });
    assert.deepEqual(logs.map((entry) => entry.token).sort(), tokens, round);
    assert.deepEqual([...new Set(logs.map(({ error }) => error))], ["InvalidProviderToken"], round);
  }
  assert.equal(fcm.messages.length, 2);
});
