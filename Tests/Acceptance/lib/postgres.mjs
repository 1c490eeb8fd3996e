// Real PostgreSQL servers on loopback that belong to one test, which may crash, promote and reconfigure them.
import fs from "node:fs";
import path from "node:path";
import { Daemon } from "./daemon.mjs";
import { freePort, until } from "./world.mjs";

const VERSIONS_DIR = "/usr/lib/postgresql";

/** The gateway's role. It owns the database `martlet` and has no other privilege. */
export const ROLE = "martlet";
export const PASSWORD = "database-password-0123456789";

/** The gateway's URL for one or more servers. Anything with a `port` will do, such as a pooler or a relay. */
export function databaseURL(...servers) {
  return `postgres://${ROLE}:${PASSWORD}@${servers.map(({ port }) => `127.0.0.1:${port}`).join(",")}/martlet`;
}

/** The path of a program of the newest PostgreSQL that is installed. */
export function postgresProgram(name) {
  const newest = Math.max(...fs.readdirSync(VERSIONS_DIR).map(Number));
  return path.join(VERSIONS_DIR, String(newest), "bin", name);
}

export class Postgres {
  #daemon;

  /** SIGQUIT is PostgreSQL's immediate shutdown, which leaves what a crash would leave. */
  constructor(t) {
    this.#daemon = new Daemon(t, "postgres", "SIGQUIT");
  }

  /** Starts a primary with an empty database. With `tls`, a key and a certificate, it accepts nothing but TLS. */
  static async primary(t, { tls } = {}) {
    const server = new Postgres(t);
    const options = ["--no-sync", "--auth=trust", "--username=postgres", "--encoding=UTF8", "--locale=C"];
    await server.#daemon.run(postgresProgram("initdb"), [...options, "data"]);
    const connectionType = tls ? "hostssl" : "host";
    server.#daemon.write(
      "data/pg_hba.conf",
      `${connectionType} all,replication postgres 127.0.0.1/32 trust\n` +
        `${connectionType} martlet ${ROLE} 127.0.0.1/32 scram-sha-256\n`,
    );
    if (tls) {
      server.#daemon.write("data/server.key", tls.key);
      server.#daemon.write("data/server.crt", tls.cert);
    }
    await server.#start([`--ssl=${Boolean(tls)}`]);
    await server.sql(`CREATE ROLE ${ROLE} LOGIN PASSWORD '${PASSWORD}'`, `CREATE DATABASE martlet OWNER ${ROLE}`);
    return server;
  }

  /** Starts a standby that streams from `primary`. */
  static async standby(t, primary, { synchronous = false } = {}) {
    const server = new Postgres(t);
    await server.#daemon.run(postgresProgram("pg_basebackup"), [
      `--dbname=${primary.#adminURL}`,
      "--pgdata=data",
      "--checkpoint=fast",
      "--no-sync",
      "--write-recovery-conf",
    ]);
    await server.#start();
    if (synchronous) await primary.set("synchronous_standby_names", "*");
    const expected = `streaming|${synchronous ? "sync" : "async"}`;
    await until(
      "the standby to stream",
      async () => await primary.sql("SELECT state, sync_state FROM pg_stat_replication") === expected,
    );
    return server;
  }

  /** Runs each statement as a superuser, and returns the rows as text. */
  sql(...statements) {
    return this.#daemon.run(postgresProgram("psql"), [
      "--quiet",
      "--no-align",
      "--tuples-only",
      "--set=ON_ERROR_STOP=1",
      ...statements.map((statement) => `--command=${statement}`),
      this.#adminURL,
    ]);
  }

  /** Changes a setting of the running server, for the connections that are open too. */
  async set(name, value) {
    await this.sql(`ALTER SYSTEM SET ${name} = '${value}'`, "SELECT pg_reload_conf()");
    await until(`the new ${name}`, async () => await this.sql(`SHOW ${name}`) === value);
  }

  /** Waits until this standby has replayed everything that `primary` has committed so far. */
  async catchUpWith(primary) {
    const position = await primary.sql("SELECT pg_current_wal_flush_lsn()");
    await this.#untilTrue("the standby to catch up", `pg_last_wal_replay_lsn() >= '${position}'`);
  }

  /** Cuts this standby off from its primary, so that it misses every later commit. */
  async stopReplication() {
    await this.set("primary_conninfo", "");
    await this.#untilTrue("replication to stop", "NOT EXISTS (SELECT FROM pg_stat_wal_receiver)");
  }

  async promote() {
    await this.sql("SELECT pg_promote(wait => false)");
    await this.#untilTrue("the promotion", "NOT pg_is_in_recovery()");
  }

  crash() {
    return this.#daemon.stop();
  }

  get #adminURL() {
    return `postgres://postgres@127.0.0.1:${this.port}/postgres`;
  }

  #untilTrue(what, condition) {
    return until(what, async () => await this.sql(`SELECT ${condition}`) === "t", 30);
  }

  /** No test needs fsync. The short retry interval lets a standby whose primary is gone notice its promotion soon. */
  async #start(options = []) {
    this.port = await freePort();
    await this.#daemon.start(postgresProgram("postgres"), [
      "-Ddata",
      "--listen_addresses=127.0.0.1",
      `--port=${this.port}`,
      "--unix_socket_directories=",
      "--fsync=off",
      "--wal_retrieve_retry_interval=100ms",
      ...options,
    ], () => this.sql("SELECT 1"));
  }
}
