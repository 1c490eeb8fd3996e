// A real PgBouncer on loopback, in front of one of a test's PostgreSQL servers.
import fs from "node:fs";
import { Daemon } from "./daemon.mjs";
import { databaseURL, PASSWORD, postgresProgram, ROLE } from "./postgres.mjs";
import { assert, freePort } from "./world.mjs";

const PGBOUNCER = "/usr/sbin/pgbouncer";

/** `mode` is `session` or `transaction`. Every setting that tunes the pool keeps its default. */
export async function startPgBouncer(t, server, mode) {
  assert.ok(fs.existsSync(PGBOUNCER), "install the package pgbouncer");
  const daemon = new Daemon(t, "pgbouncer", "SIGKILL");
  const pooler = { port: await freePort() };
  const settings = [
    "[databases]",
    `martlet = host=127.0.0.1 port=${server.port}`,
    "[pgbouncer]",
    "listen_addr = 127.0.0.1",
    `listen_port = ${pooler.port}`,
    "unix_socket_dir =",
    "auth_type = scram-sha-256",
    `auth_file = ${daemon.write("users.txt", `"${ROLE}" "${PASSWORD}"\n`)}`,
    `pool_mode = ${mode}`,
  ];
  await daemon.start(
    PGBOUNCER,
    [daemon.write("pgbouncer.ini", `${settings.join("\n")}\n`)],
    () => daemon.run(postgresProgram("psql"), ["--command=SELECT 1", databaseURL(pooler)]),
  );
  return pooler;
}
