// Reads what a server uses of the machine from /proc. A server is anything that has a child `process`.
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import { assertRunning } from "./programs.mjs";

const TICKS_PER_SECOND = Number(execFileSync("getconf", ["CLK_TCK"], { encoding: "utf8" }));

/** What /proc/`pid`/stat says of a process. `reapedTicks` is the time of the children that it has waited for. */
function readStat(pid) {
  const stat = fs.readFileSync(`/proc/${pid}/stat`, "utf8");
  // The program's name may contain spaces, so fields are counted from its end. proc(5) numbers the next one 3.
  const fields = stat.slice(stat.lastIndexOf(")") + 2).split(" ");
  const field = (number) => Number(fields[number - 3]);
  return { parent: field(4), ticks: field(14) + field(15), reapedTicks: field(16) + field(17) };
}

export const parentOf = (pid) => readStat(pid).parent;

/** The user and system time of all the threads of `servers` so far. */
export function cpuSeconds(servers) {
  let ticks = 0;
  for (const server of servers) {
    assertRunning(server.process);
    ticks += readStat(server.process.pid).ticks;
  }
  return ticks / TICKS_PER_SECOND;
}

/** The user and system time so far of a process and all its children, including those that have exited. */
export function familyCPUSeconds(pid) {
  for (let tries = 0; tries < 100; tries++) {
    const before = readStat(pid);
    const childTicks = childrenOf(pid).reduce((sum, child) => sum + child.ticks + child.reapedTicks, 0);
    // A child that was reaped meanwhile may have been missed, or would be counted twice.
    const { ticks, reapedTicks } = readStat(pid);
    if (reapedTicks === before.reapedTicks) return (ticks + reapedTicks + childTicks) / TICKS_PER_SECOND;
  }
  throw new Error(`The children of process ${pid} exit too often to be counted.`);
}

function childrenOf(pid) {
  return fs.readdirSync("/proc").filter((name) => /^\d+$/.test(name)).flatMap((name) => {
    try {
      const stat = readStat(name);
      return stat.parent === pid ? [stat] : [];
    } catch (error) {
      if (["ENOENT", "ESRCH"].includes(error.code)) return [];
      throw error;
    }
  });
}

/** Resident anonymous memory, which leaves out the binary and the mapped database. */
export function heapMiB(server) {
  const status = fs.readFileSync(`/proc/${server.process.pid}/status`, "utf8");
  // A process that has ended, and has not been reaped yet, has no such line.
  return Number(status.match(/^RssAnon:\s*(\d+) kB/m)?.[1] ?? 0) / 1024;
}

/** Samples the gateways' heaps 20 times a second, and returns a function that gives the largest so far. */
export function watchHeap(scope, gateways) {
  let peak = 0;
  const sample = () => {
    peak = Math.max(peak, ...gateways.filter(({ running }) => running).map(heapMiB));
  };
  const timer = setInterval(sample, 50);
  scope.after(() => clearInterval(timer));
  return () => Math.round(peak);
}
