// Runs another project's server for the length of one test, in a folder of its own.
import { execFile, execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { promisify } from "node:util";
import { assert, until } from "./world.mjs";

export const currentUser = () => ({ uid: process.getuid(), gid: process.getgid() });

/** PostgreSQL and PgBouncer refuse to run as root, so root runs servers as the user nobody. */
function findOwner() {
  if (process.getuid() !== 0) return currentUser();
  const id = (flag) => Number(execFileSync("id", [flag, "nobody"], { encoding: "utf8" }));
  return { uid: id("-u"), gid: id("-g") };
}

/** A server's folder and process. Both are gone when the test `t` ends. */
export class Daemon {
  #owner;
  #process;

  /** `stopSignal` must end the server at once, together with its children. */
  constructor(t, name, stopSignal, parentDir = os.tmpdir(), owner = findOwner()) {
    this.#owner = owner;
    this.name = name;
    this.stopSignal = stopSignal;
    this.dir = fs.mkdtempSync(path.join(parentDir, `martlet-${name}-`));
    fs.chownSync(this.dir, this.#owner.uid, this.#owner.gid);
    t.after(async () => {
      await this.stop();
      fs.rmSync(this.dir, { recursive: true });
    });
  }

  get running() {
    return this.#process?.exitCode === null && this.#process.signalCode === null;
  }

  /** Writes a file that only the server can read, and returns its path. */
  write(name, content) {
    const file = path.join(this.dir, name);
    fs.writeFileSync(file, content, { mode: 0o600 });
    fs.chownSync(file, this.#owner.uid, this.#owner.gid);
    return file;
  }

  /** Runs a program to its end as the server's user, and returns what it printed. */
  async run(program, args) {
    const { stdout } = await promisify(execFile)(program, args, { ...this.#options, timeout: 60_000 });
    return stdout.trim();
  }

  /** Starts the server and waits until `probe` no longer fails. */
  async start(program, args, probe) {
    const logFile = this.write("log", "");
    const log = fs.openSync(logFile, "a");
    this.#process = spawn(program, args, { ...this.#options, stdio: ["ignore", log, log] });
    fs.closeSync(log);
    await once(this.#process, "spawn");
    await until(`${this.name} to answer`, () => {
      assert.ok(this.running, `${this.name} is not running:\n${fs.readFileSync(logFile)}`);
      return probe().then(() => true, () => false);
    }, 30);
  }

  async stop() {
    if (this.running && this.#process.kill(this.stopSignal)) await once(this.#process, "exit");
  }

  /** The environment is bare, so that no PG variable or password file of the developer's has a say. */
  get #options() {
    return { ...this.#owner, cwd: this.dir, env: { PATH: process.env.PATH, HOME: this.dir } };
  }
}
