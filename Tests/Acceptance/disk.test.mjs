// A disk that is full, damaged or stalled. Needs cc and sqlite3, and root for the full one.
import { execFileSync, spawnSync } from "node:child_process";
import fs from "node:fs";
import { test } from "node:test";
import { addOtherApp, importDevices, metric, onSQLite, outcome, sqlite, text, to } from "./lib/trouble.mjs";
import { assert, freePort, Gateway, launch, MARTLET, range, sleep, token, until, World } from "./lib/world.mjs";

const batch = JSON.stringify({ notifications: range(100).map(() => ({ to, body: "x".repeat(3000) })) });
const sendBatch = async (gateway) => (await gateway.call("POST", "notifications/batch", batch)).status;
const check = (world, { port }) => world.run(["check", "--offline", "--database", "--config", world.writeConfig(port)]);

/** Null where this account may not mount. */
async function launchOnSmallDisk(t, retention) {
  const world = await World.create(t);
  const disk = fs.mkdtempSync(`${world.dir}-disk`);
  const isMounted = spawnSync("mount", ["-t", "tmpfs", "-o", "size=80m", "tmpfs", disk]).status === 0;
  t.after(() => {
    if (isMounted) execFileSync("umount", [disk]);
    fs.rmdirSync(disk);
  });
  if (!isMounted) return t.skip("cannot mount") ?? null;
  Object.assign(world.config, { database: `${disk}/martlet.db`, retention });
  return { world, disk, gateway: await world.start() };
}

async function blankAPage(world, gateway, table, which) {
  await gateway.stop("SIGTERM");
  const pages = sqlite(world, `SELECT pageno FROM dbstat WHERE name = '${table}' AND pagetype = 'leaf' ORDER BY path`)
    .split("\n");
  const file = fs.openSync(world.config.database, "r+");
  fs.writeSync(file, Buffer.alloc(4096), 0, 4096, (pages[Math.floor((pages.length - 1) * which)] - 1) * 4096);
  fs.closeSync(file);
  await gateway.start();
}

test("a gateway that has filled its own disk recovers when retention frees the room", onSQLite, async (t) => {
  const { gateway } = await launchOnSmallDisk(t, "8s") ?? {};
  if (!gateway) return;
  assert.ok(await metric(gateway, "store_free_bytes") > 40e6);
  await until("a full disk", async () => await sendBatch(gateway) === 503, 20);
  await until("writes", async () => await sendBatch(gateway) === 202, 28);
});

test(
  "on a disk with no byte left it starts, reads, takes an opt-out and a shorter retention, and frees room",
  onSQLite,
  async (t) => {
    const { world, disk, gateway } = await launchOnSmallDisk(t, "30d") ?? {};
    if (!gateway) return;
    await gateway.register({ token: token(0), user: "u" });
    await until("a full disk", async () => await sendBatch(gateway) === 503, 20);
    assert.equal(await metric(gateway, "store_free_bytes"), 0);
    await gateway.expect(200, "PATCH", "users/u", { tags: { plan: "free" } });
    await gateway.stop("SIGTERM");
    assert.throws(() => fs.writeFileSync(`${disk}/other`, Buffer.alloc(80 << 20)), /ENOSPC/);
    await gateway.start({ ready: "/healthz" });
    assert.equal((await gateway.call("GET", "/readyz")).status, 503);
    assert.ok((await gateway.get("notifications")).items.length);
    world.config.retention = "1s";
    world.writeConfig(gateway.port);
    await gateway.expect(204, "POST", "/v1/reload");
    await until("readiness", async () => (await gateway.call("GET", "/readyz")).status === 200, 20);
    assert.equal(outcome(await gateway.send({ to, body: "Hi" })), "accepted");
  },
);

test("a damaged page of devices stops only the campaign that meets it, and is named", onSQLite, async (t) => {
  const { world, gateway, apns } = await launch(t, addOtherApp);
  await importDevices(gateway, 3000);
  assert.match(check(world, gateway).stdout, /The database is sound/);
  await blankAPage(world, gateway, "devices", 0.5);
  await gateway.enqueue({ to: { all: true }, body: "Campaign" });
  await until("the damage to be met", () => /malformed/.test(gateway.output));
  for (const app of ["shop", "other"]) {
    for (let n = 0; n < 20; n += 1) {
      await gateway.expect(200, "POST", `/v1/apps/${app}/notifications?wait=5`, {
        to: { tokens: [token(9000)] },
        body: "Code",
      });
    }
  }
  assert.equal(apns.accepted.filter((request) => text(request) === "Code").length, 40);
  await gateway.expect(200, "GET", "/readyz");
  assert.match((await gateway.get("")).store_damage, /malformed/);
  assert.equal(await metric(gateway, "store_damaged"), 1);
  const { status, stderr } = check(world, gateway);
  assert.equal(status, 1);
  assert.match(stderr, /[Pp]age \d+/);
});

test(
  "damage that keeps outcomes from being logged makes it unready, and it takes no more sends",
  onSQLite,
  async (t) => {
    const { world, gateway } = await launch(t);
    await gateway.send({ to: { tokens: range(100).map(token) }, body: "Hi" });
    await blankAPage(world, gateway, "deliveries", 1);
    await gateway.call("POST", "notifications", { to: { tokens: [token(0)] }, body: "Hi" });
    await until("the damage to be met", () => /keeps sends from leaving/.test(gateway.output));
    await sleep(1500);
    await gateway.expect(503, "GET", "/readyz");
    await gateway.expect(503, "POST", "notifications", { to: { tokens: [token(0)] }, body: "Hi" });
  },
);

test("SIGTERM ends it within ten seconds while fsync hangs", onSQLite, async (t) => {
  const world = await World.create(t);
  const source = world.write(
    "stall.c",
    `
    #include <stdlib.h>
    #include <sys/syscall.h>
    #include <unistd.h>
    int fsync(int file) { while (access(getenv("STALL_FILE"), F_OK) == 0) sleep(1); return syscall(SYS_fsync, file); }
    int fdatasync(int file) { return fsync(file); }`,
  );
  execFileSync("cc", ["-shared", "-fPIC", "-o", `${world.dir}/stall.so`, source]);
  const gateway = await world.start({ env: { LD_PRELOAD: `${world.dir}/stall.so`, STALL_FILE: `${world.dir}/stall` } });
  world.write("stall", "");
  gateway.call("POST", "notifications", { to, body: "Hi" }).catch(() => {});
  await sleep(300);
  gateway.process.kill("SIGTERM");
  await until("the exit", () => !gateway.running, 10);
  assert.match(gateway.output, /without waiting any longer/);
});

test(
  "the migration from 1.0 takes 4.5 million waiting pushes within 512 MiB, and says what disk it needs",
  onSQLite,
  async (t) => {
    const world = await World.create(t);
    execFileSync("sqlite3", [world.config.database], {
      input: fs.readFileSync(new URL("../../migrations/0001_initial.sql", import.meta.url)) + `
      PRAGMA application_id = 0x4D72746C; PRAGMA user_version = 1; INSERT INTO apps (name) VALUES ('gone');
      INSERT INTO queue (lane, due, id, notification_id, device_id, binding, first_due, expires_at, attempts)
      SELECT 4097, 4e12, value, 1, value, 0, 4e12, 5e12, 0 FROM generate_series(1, 4500000)`,
    });
    const port = await freePort();
    assert.match(check(world, { port }).stdout, /needs up to \d+ MiB/);
    const command = [`--data=${512 << 20}`, "--core=0", MARTLET, "serve", "--config", world.writeConfig(port)];
    const gateway = await world.adopt(new Gateway(command, port, { binary: "prlimit", readySeconds: 120 }));
    assert.match(gateway.output, /needs up to \d+ MiB/);
    assert.equal(sqlite(world, "SELECT sum(depth) FROM queue_depths"), "4500000");
  },
);

test("the manual's steps save what a damaged queue has left, and its notification ends", onSQLite, async (t) => {
  const { world, gateway, apns } = await launch(t);
  await gateway.expect(200, "POST", "pause");
  const sent = [];
  for (let n = 0; n < 5; n += 1) {
    sent.push(await gateway.enqueue({ to: { tokens: range(100).map(token) }, body: "Hi" }));
  }
  await blankAPage(world, gateway, "queue", 0.5);
  await gateway.stop("SIGTERM");
  const manual = fs.readFileSync(new URL("../../docs/operating.md", import.meta.url), "utf8");
  const steps = manual.match(/^sqlite3 martlet.db .dump[^`]*/m)[0].replace(
    "martlet restore",
    `"${fs.realpathSync(MARTLET)}" restore`,
  );
  execFileSync("sh", ["-c", steps.replace("martlet.yaml", world.writeConfig(gateway.port))], {
    cwd: world.dir,
    stdio: "pipe",
  });
  await gateway.start();
  await gateway.expect(200, "POST", "resume");
  const ended = await Promise.all(sent.map((notification) => gateway.finished(notification)));
  assert.ok(apns.accepted.length > 100 && ended.some(({ coverage }) => coverage < 1));
  assert.equal((await gateway.get("")).queued, 0);
});

test("it frees its own room even when another program takes the reserve too", onSQLite, async (t) => {
  const { world, disk, gateway } = await launchOnSmallDisk(t, "30d") ?? {};
  if (!gateway) return;
  for (let n = 0; n < 100; n += 1) await sendBatch(gateway);
  for (const name of ["one", "two"]) {
    assert.throws(() => fs.writeFileSync(`${disk}/${name}`, Buffer.alloc(80 << 20)), /ENOSPC/);
    await sendBatch(gateway);
    await sleep(1200);
  }
  await gateway.stop("SIGKILL");
  world.config.retention = "1s";
  world.writeConfig(gateway.port);
  await gateway.start();
  await until("writes", async () => await sendBatch(gateway) === 202);
});
