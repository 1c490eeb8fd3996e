// Reads what a server uses of the machine from /proc. A server is anything that has a child `process`.
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import { assertRunning } from "./programs.mjs";

const TICKS_PER_SECOND = Number(execFileSync("getconf", ["CLK_TCK"], { encoding: "utf8" }));

/** The user and system time of all the threads of `servers` so far. */
export function cpuSeconds(servers) {
  let ticks = 0;
  for (const server of servers) {
    assertRunning(server.process);
    const stat = fs.readFileSync(`/proc/${server.process.pid}/stat`, "utf8");
    // The program's name may contain spaces, so fields are counted from its end. proc(5) numbers these 14 and 15.
    const [user, system] = stat.slice(stat.lastIndexOf(")") + 2).split(" ").slice(11, 13);
    ticks += Number(user) + Number(system);
  }
  return ticks / TICKS_PER_SECOND;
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
