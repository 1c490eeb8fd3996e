// What stands between gateways and PostgreSQL in production: standbys, TLS, a pooler and a network that fails.
// Each test starts its own servers. Needs MARTLET_TEST_POSTGRES, PgBouncer and a build with the Postgres trait.
import { test } from "node:test";
import { newAuthority } from "./lib/authority.mjs";
import { Callers, numbered, textFor } from "./lib/callers.mjs";
import { startPgBouncer } from "./lib/pgbouncer.mjs";
import { databaseURL, PASSWORD, Postgres } from "./lib/postgres.mjs";
import { Relay } from "./lib/relay.mjs";
import { assert, freePort, range, refuse, sleep, token, until, World } from "./lib/world.mjs";

/** How long a node has to notice that its server takes no more commits. */
const NOTICE_SECONDS = 8;
/** How long anything may take that has to wait for a lease to run out. */
const RECOVERY_SECONDS = 45;

function newWorld(t) {
  assert.ok(process.env.MARTLET_TEST_POSTGRES, "set MARTLET_TEST_POSTGRES");
  return World.create(t);
}

function startTwoNodes(world, url) {
  world.config.database = url;
  return Promise.all([world.start(), world.start()]);
}

/** Two nodes whose URL names a primary and its standby, and says nothing of which to choose. */
async function replicatedCluster(t, world, standbyOptions) {
  const primary = await Postgres.primary(t);
  const standby = await Postgres.standby(t, primary, standbyOptions);
  return { primary, standby, nodes: await startTwoNodes(world, databaseURL(primary, standby)) };
}

/** Insists that a gateway on `url` exits with a failure and keeps the password to itself. Returns what it said. */
async function refusalAtStart(world, url) {
  world.config.database = url;
  const { status, error, stdout, stderr } = world.run(["serve", "--config", world.writeConfig(await freePort())]);
  const output = stdout + stderr;
  assert.ifError(error && new Error(`the gateway did not exit by itself (${error.code}):\n${output}`));
  assert.ok(status > 0, `the gateway's exit status was ${status}:\n${output}`);
  assert.ok(!output.includes(PASSWORD), `the gateway printed the password:\n${output}`);
  return output;
}

/** Like `until`, but an answer that was asked for in time and came too late does not count. */
async function within(seconds, what, check) {
  const start = Date.now();
  await until(what, check, seconds, 100);
  assert.ok(Date.now() - start <= seconds * 1000, `waited ${Date.now() - start} ms for ${what}`);
}

/** Sends as a careful caller does, again after each 503. */
function enqueueWithRetries(node, notification) {
  return until("a send to be acknowledged", async () => {
    const { status, text, json } = await node.call("POST", "notifications", notification);
    assert.ok([202, 503].includes(status), `a send got ${status} ${text}`);
    return status === 202 && json;
  }, RECOVERY_SECONDS);
}

/** Whether the node finds a notification. It asks many times at once, to reach each connection that reads. */
async function isReadable(node, { id }) {
  const answers = await Promise.all(range(30).map(() => node.call("GET", `notifications/${id}`)));
  return answers.every(({ status }) => status === 200);
}

async function untilAllFinished(node, notifications) {
  await until(
    "every notification to finish",
    async () => {
      const listed = await node.list("notifications?limit=1000");
      return listed.every(({ status }) => status === "done");
    },
    RECOVERY_SECONDS,
    500,
  );
  const known = new Set((await node.list("notifications?limit=1000")).map(({ id }) => id));
  assert.deepEqual(notifications.map(({ id }) => id).filter((id) => !known.has(id)), [], "these have been lost");
}

/** Asserts that each notification has one entry in the log, which says that its push was accepted. */
function assertLoggedOnce(log, notifications) {
  const statuses = new Map(notifications.map(({ id }) => [id, []]));
  for (const entry of log) statuses.get(entry.notification_id)?.push(entry.status);
  assert.deepEqual([...statuses].filter(([, logged]) => logged.join() !== "accepted"), []);
}

/** Makes the stand-in hold its answers. The function that this returns gives them all, as `answer` says. */
function holdAnswers(apns) {
  let release;
  const held = new Promise((resolve) => {
    release = resolve;
  });
  apns.answer = () => held;
  return (answer) => {
    apns.answer = () => undefined;
    release(answer);
  };
}

/** Sends the notifications with these numbers through both nodes, and waits until their pushes have left. */
async function enqueueNumbered(nodes, apns, numbers) {
  const sent = await Promise.all(numbers.map((n) => enqueueWithRetries(nodes[n % 2], numbered(n))));
  await until("the pushes to leave", () => {
    const reached = new Set(apns.requests.map((request) => request.token));
    return numbers.every((n) => reached.has(token(n)));
  }, RECOVERY_SECONDS);
  return sent;
}

test("a fail-over to a synchronous standby under load loses nothing, and logs nothing twice", async (t) => {
  const world = await newWorld(t);
  const apns = world.production;
  apns.streamLimit = 100;
  world.apns.max_connections = 1;
  const { primary, standby, nodes } = await replicatedCluster(t, world, { synchronous: true });
  await nodes[0].registerMany(3000);
  apns.answer = () => sleep(100);

  const callers = new Callers(t, nodes, 1_000_000);
  const untilEachNodeAcknowledges = (count) => {
    const before = callers.acknowledged.length;
    const since = (node) => callers.acknowledged.slice(before).filter((send) => send.node === node).length;
    return until(`${count} sends on each node`, () => nodes.every((node) => since(node) >= count), RECOVERY_SECONDS);
  };
  await untilEachNodeAcknowledges(100);
  const sale = await nodes[0].enqueue({ to: { all: true }, body: "Sale" });
  await until("the fan-out to be under way", () => apns.requests.filter((r) => r.text.includes("Sale")).length > 300);
  await primary.crash();
  await standby.promote();
  await untilEachNodeAcknowledges(100);
  await callers.stop();

  assert.deepEqual(callers.unexpected, []);
  await untilAllFinished(nodes[1], [sale, ...callers.acknowledged]);
  const log = await nodes[1].list("deliveries?limit=1000");
  assertLoggedOnce(log, callers.acknowledged);
  const saleLog = log.filter((entry) => entry.notification_id === sale.id);
  assert.equal(saleLog.length, 3000);
  assert.equal(new Set(saleLog.map((entry) => entry.device_id)).size, 3000);
  assert.equal((await nodes[0].get(`notifications/${sale.id}`)).counts.accepted, 3000);
  const reached = new Set(apns.accepted.map((request) => request.token));
  const expected = [...range(3000).map(token), ...callers.acknowledged.map((send) => send.token)];
  assert.deepEqual(expected.filter((each) => !reached.has(each)), []);
});

test("both nodes leave a primary that has become read-only, for reads too", async (t) => {
  const world = await newWorld(t);
  const { primary, standby, nodes } = await replicatedCluster(t, world);
  const before = await nodes[0].send(numbered(1));
  for (const node of nodes) assert.ok(await isReadable(node, before));

  await primary.set("default_transaction_read_only", "on");
  await standby.catchUpWith(primary);
  await standby.promote();

  // The second node is given nothing to write until it has been read from, so it has to find out by itself.
  for (const [index, sender] of nodes.entries()) {
    const after = await enqueueWithRetries(sender, numbered(2 + index));
    await within(NOTICE_SECONDS, "both nodes to read from the new primary", async () => {
      const results = await Promise.all(nodes.map((node) => isReadable(node, after)));
      return results.every(Boolean);
    });
    for (const node of nodes) assert.equal((await node.finished(after, RECOVERY_SECONDS)).counts.accepted, 1);
  }
});

test("a fail-over that loses the last commits reuses no id, mixes no texts and strands nothing", async (t) => {
  const world = await newWorld(t);
  const apns = world.production;
  const { primary, standby, nodes } = await replicatedCluster(t, world);
  const register = (numbers) => Promise.all(numbers.map((n) => nodes[n % 2].register({ token: token(n) })));
  await Promise.all(nodes.map((node, n) => node.send(numbered(n))));

  // The standby learns that these pushes are claimed, but never that they were settled.
  const acceptHeld = holdAnswers(apns);
  const unsettled = await enqueueNumbered(nodes, apns, range(20, 100));
  await standby.catchUpWith(primary);
  await standby.stopReplication();
  acceptHeld();

  // It never hears of these. There are more of each than the 32 values that a sequence writes ahead.
  const lostDevices = await register(range(100, 1000));
  const lostFinished = await enqueueNumbered(nodes, apns, range(100, 2000));
  await untilAllFinished(nodes[0], [...unsettled, ...lostFinished]);
  const answerHeld = holdAnswers(apns);
  const lostInFlight = await enqueueNumbered(nodes, apns, range(20, 3000));
  apns.answer = () => undefined;

  await primary.crash();
  await standby.promote();
  const later = await enqueueNumbered(nodes, apns, range(200, 4000));
  const laterDevices = await register(range(200, 5000));
  // The nodes now want to retry pushes whose notifications no longer exist.
  answerHeld(refuse(503, "ServiceUnavailable"));

  await untilAllFinished(nodes[1], [...unsettled, ...later]);
  const log = await nodes[1].list("deliveries?limit=1000");
  assert.ok(!log.some((entry) => entry.token === token(2000)), "the standby was meant to miss the last commits");

  const reused = (lost, given) => given.map(({ id }) => id).filter((id) => lost.some((each) => each.id === id));
  assert.deepEqual(reused([...lostFinished, ...lostInFlight], later), []);
  assert.deepEqual(reused(lostDevices, laterDevices), []);
  assertLoggedOnce(log, [...unsettled, ...later]);
  const mixed = apns.requests.filter((request) => !request.text.includes(textFor(request.token)));
  assert.deepEqual(mixed.map((request) => [request.token, request.text]), []);
  const tokensByPushID = new Map(apns.requests.map((request) => [request.headers["apns-id"], request.token]));
  for (const { headers, token: each } of apns.requests) {
    assert.equal(tokensByPushID.get(headers["apns-id"]), each, "two pushes had one apns-id");
  }
});

test("a URL that names only a standby is refused at start", async (t) => {
  const world = await newWorld(t);
  const primary = await Postgres.primary(t);
  const standby = await Postgres.standby(t, primary);
  // The standby has the tables, so nothing but its being read-only stands in the way.
  world.config.database = databaseURL(primary);
  await (await world.start()).stop("SIGTERM");
  await standby.catchUpWith(primary);
  assert.match(await refusalAtStart(world, databaseURL(standby)), /read-only|standby/);
});

test("sslmode=verify-full works with the server's authority, and is refused at start with another", async (t) => {
  const world = await newWorld(t);
  const [right, wrong] = ["right", "wrong"].map((name) => newAuthority(world.dir, name));
  const url = databaseURL(await Postgres.primary(t, { tls: right.server }));
  const trusting = ({ certFile }) => `${url}?sslmode=verify-full&sslrootcert=${encodeURIComponent(certFile)}`;

  assert.match(await refusalAtStart(world, `${url}?sslmode=disable`), /no encryption/);
  assert.match(await refusalAtStart(world, trusting(wrong)), /certificate verify failed/);

  const nodes = await startTwoNodes(world, trusting(right));
  await nodes[0].registerMany(1000);
  const sale = await nodes[0].enqueue({ to: { all: true }, body: "Sale" });
  assert.equal((await nodes[1].finished(sale)).counts.accepted, 1000);
});

test("two nodes work through PgBouncer in session mode", async (t) => {
  const world = await newWorld(t);
  const apns = world.production;
  apns.streamLimit = 20;
  world.apns.max_connections = 1;
  const pooler = await startPgBouncer(t, await Postgres.primary(t), "session");
  const nodes = await startTwoNodes(world, databaseURL(pooler));

  for (const [n, node] of nodes.entries()) assert.equal((await node.send(numbered(10_000 + n))).counts.accepted, 1);

  await nodes[0].registerMany(3000);
  const sale = await nodes[0].enqueue({ to: { all: true }, body: "Sale" });
  assert.equal((await nodes[1].finished(sale)).counts.accepted, 3000);
  assert.equal(apns.requests.length, 3002);

  // Each node's one connection fills with pushes that get no answer, and more wait behind them in its memory.
  const acceptHeld = holdAnswers(apns);
  const mistake = await nodes[0].enqueue({ to: { all: true }, body: "Mistake" });
  const mistakes = () => apns.requests.filter((request) => request.text.includes("Mistake"));
  await until("both nodes to send", () => new Set(mistakes().map((request) => request.connection)).size === 2);
  await nodes[1].expect(200, "POST", `notifications/${mistake.id}/cancel`);
  await until("all but the pushes in flight to be cancelled", async () => {
    const { counts } = await nodes[0].get(`notifications/${mistake.id}`);
    return counts.queued === mistakes().length;
  });
  const inFlight = mistakes().length;
  acceptHeld();
  const { status, counts } = await nodes[0].finished(mistake);
  assert.equal(status, "cancelled");
  assert.equal(counts.accepted, inFlight);
  assert.equal(mistakes().length, inFlight);
});

test("PgBouncer in transaction mode is refused at start", async (t) => {
  const world = await newWorld(t);
  const pooler = await startPgBouncer(t, await Postgres.primary(t), "transaction");
  assert.match(await refusalAtStart(world, databaseURL(pooler)), /session/);
});

/** Asserts that an idle node's /readyz fails from soon after `begin` until `end`, and that the node then works. */
async function assertUnreadyBetween(world, url, begin, end) {
  world.config.database = url;
  const node = await world.start();
  const readiness = async () => (await node.call("GET", "/readyz")).status;
  await node.send(numbered(1));

  await begin();
  await within(NOTICE_SECONDS, "/readyz to fail", async () => await readiness() === 503);
  for (const deadline = Date.now() + 3000; Date.now() < deadline; await sleep(100)) {
    assert.equal(await readiness(), 503, "/readyz passed again while the node could not commit");
  }

  await end();
  await until("/readyz to pass", async () => await readiness() === 200, RECOVERY_SECONDS);
  const after = await enqueueWithRetries(node, numbered(2));
  assert.equal((await node.finished(after)).counts.accepted, 1);
}

test("/readyz fails on an idle node while its commits wait for an absent standby", async (t) => {
  const world = await newWorld(t);
  const server = await Postgres.primary(t);
  const waitFor = (standbys) => server.set("synchronous_standby_names", standbys);
  await assertUnreadyBetween(world, databaseURL(server), () => waitFor("absent"), () => waitFor(""));
});

test("/readyz fails on an idle node while its connections are silent", async (t) => {
  const world = await newWorld(t);
  const relay = await Relay.start(t, await Postgres.primary(t));
  await assertUnreadyBetween(world, databaseURL(relay), () => relay.pause(), () => relay.resume());
});
