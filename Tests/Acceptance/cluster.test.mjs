// Several gateways on one PostgreSQL. Needs MARTLET_TEST_POSTGRES and a build with the Postgres trait.
import { test } from "node:test";
import { assert, range, sleep, token, until, World } from "./lib/world.mjs";

async function cluster(t) {
  assert.ok(process.env.MARTLET_TEST_POSTGRES, "set MARTLET_TEST_POSTGRES");
  const world = await World.create(t);
  world.production.streamLimit = 100;
  world.apns.max_connections = 1;
  return { apns: world.production, nodes: await Promise.all(range(3).map(() => world.start())) };
}

test("three nodes share a fan-out, and send each push once", async (t) => {
  const { apns, nodes } = await cluster(t);
  await nodes[0].registerMany(10_000);
  apns.answer = () => sleep(100);
  const { counts } = await nodes[2].finished(await nodes[1].enqueue({ to: { all: true }, body: "Sale" }));
  assert.deepEqual([counts.accepted, apns.requests.length], [10_000, 10_000]);
  assert.ok(new Set(apns.requests.map((r) => r.connection)).size > 1, "one node did all the work");
});

for (const signal of ["SIGKILL", "SIGSTOP"]) {
  test(`the others finish the work of a node that got ${signal}, and nothing is logged twice`, async (t) => {
    const { apns, nodes } = await cluster(t);
    await nodes[0].registerMany(6000);
    apns.answer = () => sleep(200);
    const sale = await nodes[0].enqueue({ to: { all: true }, body: "Sale" });
    await until(
      "all three to work",
      () => apns.requests.length > 1000 && new Set(apns.requests.map((r) => r.connection)).size >= 3,
    );
    nodes[0].process.kill(signal);
    await nodes[1].finished(sale, 45);
    if (signal === "SIGSTOP") nodes[0].process.kill("SIGCONT");
    await sleep(1500);
    assert.equal((await nodes[1].get(`notifications/${sale.id}`)).counts.accepted, 6000);
    assert.equal((await nodes[1].list(`deliveries?notification=${sale.id}&limit=1000`)).length, 6000);
    assert.equal(new Set(apns.accepted.map((r) => r.token)).size, 6000);
  });
}

test("an idempotency key and a schedule hold across nodes", async (t) => {
  const { apns, nodes } = await cluster(t);
  const push = { to: { tokens: [token(1)] }, body: "Hi" };
  await Promise.all(
    range(30).map((n) =>
      nodes[n % 3].expect(200, "POST", "notifications?wait=10", push, { headers: { "idempotency-key": "k" } })
    ),
  );
  assert.equal(apns.requests.length, 1);
  await nodes[0].expect(201, "POST", "schedules", { every: 2, notification: push });
  await until("two firings", () => apns.requests.length >= 3);
  assert.ok(apns.requests[2].at - apns.requests[1].at > 500, "two nodes sent one firing");
});
