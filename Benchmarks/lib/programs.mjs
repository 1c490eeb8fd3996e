// Compiles, runs and ends the other programs that a benchmark needs.
import { spawn } from "node:child_process";
import { once } from "node:events";
import net from "node:net";
import path from "node:path";
import { text } from "node:stream/consumers";
import { fileURLToPath } from "node:url";
import { until, withoutProxies } from "../../Tests/Acceptance/lib/world.mjs";

/** The longest that a program which should end by itself may run. */
const TIME_LIMIT_MS = 3600_000;

// Debian puts nghttpx in /usr/sbin, which is not on an ordinary user's PATH.
const env = { ...withoutProxies(), PATH: `${process.env.PATH}:/usr/sbin` };

/** Starts a program that ends with `scope` at the latest. What it writes to stderr goes to ours. */
async function launch(scope, program, args, { stdout, timeout }) {
  const child = spawn(program, args.map(String), { env, stdio: ["ignore", stdout, "inherit"], timeout });
  try {
    await once(child, "spawn");
  } catch (cause) {
    throw new Error(`Cannot start ${program}. Benchmarks/run --help lists what must be installed.`, { cause });
  }
  scope.after(async () => {
    if (child.kill("SIGKILL")) await once(child, "exit");
  });
  return child;
}

/** Runs a program to its end, and returns its output. Throws unless it succeeds. */
export async function runProgram(scope, program, args) {
  const child = await launch(scope, program, args, { stdout: "pipe", timeout: TIME_LIMIT_MS });
  const [output, [status, signal]] = await Promise.all([text(child.stdout), once(child, "close")]);
  if (status !== 0) throw new Error(`${program} ended with ${signal ?? `status ${status}`}.\n${output}`);
  return output;
}

/** Starts a program whose output nobody reads, so that it blocks. Returns a function that lets it run to its end. */
export async function startBlocked(scope, program, args) {
  const child = await launch(scope, program, args, { stdout: "pipe", timeout: TIME_LIMIT_MS });
  const closed = once(child, "close");
  return async () => {
    child.stdout.resume();
    const [status, signal] = await closed;
    if (status !== 0) throw new Error(`${program} ended with ${signal ?? `status ${status}`}.`);
  };
}

/** Starts a program whose output does not matter, and returns its process. */
export const startProgram = (scope, program, args) => launch(scope, program, args, { stdout: "ignore" });

/** Starts a server, and waits until it listens on its loopback `port`. */
export async function startServer(scope, port, program, args) {
  const child = await startProgram(scope, program, args);
  await until(`${program} to listen`, () => {
    assertRunning(child);
    return isListening(port);
  }, 20);
  return { port, process: child };
}

/** Throws if a child process has ended. */
export function assertRunning({ spawnfile, exitCode, signalCode }) {
  if (exitCode !== null || signalCode !== null) throw new Error(`${spawnfile} ended with ${signalCode ?? exitCode}.`);
}

function isListening(port) {
  const socket = net.connect(port, "127.0.0.1");
  return once(socket, "connect").then(() => true, () => false).finally(() => socket.destroy());
}

/** Compiles c/`name`.c into a program in `folder`, and returns its path. */
export const compile = (scope, name, folder) =>
  runCompiler(scope, name, path.join(folder, name), ["-lnghttp2", "-lssl", "-lcrypto"]);

/** The same for a library to preload. */
export const compileLibrary = (scope, name, folder) =>
  runCompiler(scope, name, path.join(folder, `${name}.so`), ["-shared", "-fPIC", "-lsqlite3"]);

/** As in Package.swift, warnings are errors only with MARTLET_STRICT. */
async function runCompiler(scope, name, output, flags) {
  const source = fileURLToPath(new URL(`../c/${name}.c`, import.meta.url));
  const warnings = ["-Wall", "-Wextra", ...(process.env.MARTLET_STRICT ? ["-Werror"] : [])];
  await runProgram(scope, "cc", ["-O2", ...warnings, "-o", output, source, ...flags]);
  return output;
}
