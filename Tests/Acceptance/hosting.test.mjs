// PostgreSQL as others set it up. Needs psql.
import { execFileSync } from "node:child_process";
import { test } from "node:test";
import { onPostgres, outcome, to } from "./lib/trouble.mjs";
import { assert, launch, sleep, token, until, World } from "./lib/world.mjs";

const psql = (world, sql, url = world.config.database) =>
  execFileSync("psql", ["-qXAt", url, "-c", sql], { encoding: "utf8", stdio: "pipe" }).trim();

async function useEverything(gateway) {
  await gateway.register({ token: token(0), user: "u" });
  assert.equal(outcome(await gateway.send({ to, body: "Hi", badge_increment: 1, collapse_id: "c" })), "accepted");
  await gateway.expect(204, "DELETE", "users/u");
  await sleep(2500);
  assert.doesNotMatch(gateway.output, /ERROR|WARN/);
}

test("every table has a key", onPostgres, async (t) => {
  const { world } = await launch(t);
  const sql = `
    SELECT relname FROM pg_class WHERE relkind = 'r' AND relnamespace = to_regnamespace(current_schema())
      AND NOT EXISTS (SELECT 1 FROM pg_index WHERE indrelid = pg_class.oid AND indisprimary)`;
  assert.equal(psql(world, sql), "");
});

test("a node sets up and uses a database that is published for logical replication", onPostgres, async (t) => {
  const { gateway } = await launch(t, (world) => {
    world.config.retention = "1s";
    const admin = process.env.MARTLET_TEST_POSTGRES_ADMIN ?? process.env.MARTLET_TEST_POSTGRES;
    psql(world, "CREATE PUBLICATION changes FOR ALL TABLES", admin + new URL(world.config.database).pathname);
  });
  await useEverything(gateway);
});

test("a database's own time-outs and isolation stop nothing", onPostgres, async (t) => {
  const settings = [
    "statement_timeout = '20ms'",
    "default_transaction_isolation = serializable",
    "idle_session_timeout = '1s'",
  ];
  const { gateway } = await launch(t, (world) => {
    const name = psql(world, "SELECT current_database()");
    psql(world, settings.map((setting) => `ALTER DATABASE "${name}" SET ${setting}`).join(";"));
  });
  await useEverything(gateway);
});

test("upkeep that fails is logged, and the node goes on", onPostgres, async (t) => {
  const { world, gateway } = await launch(t);
  psql(world, "ALTER TABLE log_partitions RENAME TO elsewhere");
  await until("the log", () => /adding a partition to the log: .*log_partitions/.test(gateway.output));
  assert.equal(outcome(await gateway.send({ to: { tokens: [token(0)] }, body: "Hi" })), "accepted");
});

test("an unknown parameter in the URL is named, and a password never is", onPostgres, async (t) => {
  const world = await World.create(t);
  const complaint = (database) => {
    world.config.database = database;
    return world.run(["check", "--offline", "--database", "--config", world.writeConfig(1)]).stderr;
  };
  assert.match(
    complaint("postgres://me:secret@127.0.0.1:1/db?sslmode=disable&pgbouncer=true"),
    /the parameter "pgbouncer"/,
  );
  assert.doesNotMatch(complaint("postgres://me:a/b?secret=1@127.0.0.1:1/db"), /secret/);
});
