// Heap allocations and SQL statements for each push. Unlike times, they hardly depend on the machine.
import fs from "node:fs";
import { UsageError, usesPostgres } from "../lib/command-line.mjs";
import { complete } from "../lib/cost.mjs";
import { round } from "../lib/figures.mjs";
import { compileLibrary } from "../lib/programs.mjs";
import { Rig } from "../lib/rig.mjs";
import { COUNTING_OPTIONS, describeWorkloads, Workloads } from "../lib/workloads.mjs";

/** The fields of `struct counts` in c/counter.c, in order. */
const COUNTERS = ["allocations", "statements"];
const CEILINGS_FILE = new URL("../ceilings.json", import.meta.url);

/** Starts a gateway with c/counter.c preloaded. Returns it, and a function that reads its counters. */
async function startCountedGateway(rig) {
  const library = await compileLibrary(rig.scope, "counter", rig.world.dir);
  const file = rig.world.write("counts", new BigUint64Array(COUNTERS.length));
  const gateway = await rig.startGateway({ env: { LD_PRELOAD: library, COUNTER_FILE: file } });
  const readCounters = () => Array.from(new BigUint64Array(Uint8Array.from(fs.readFileSync(file)).buffer), Number);
  if (readCounters().includes(0)) {
    throw new UsageError("Nothing was counted. The binary must link its allocator and SQLite dynamically.");
  }
  return { gateway, readCounters };
}

/** Returns what one job adds to each counter, for each of its operations. */
async function countJob({ rig, gateway, readCounters }, job) {
  const before = readCounters();
  await complete(rig, gateway, job);
  return readCounters().map((count, index) => (count - before[index]) / job.operations);
}

/** Smaller commits, timers and polling only ever add to a count, so the least of the rounds is the steadiest figure. */
async function countWorkload(bench, name) {
  await complete(bench.rig, bench.gateway, bench.jobs[name]()); // This fills caches and pools.
  const rounds = [];
  while (rounds.length < bench.rounds) rounds.push(await countJob(bench, bench.jobs[name]()));

  const figures = {};
  const columns = COUNTERS.map((counter, index) => {
    const samples = rounds.map((counts) => counts[index]);
    figures[counter] = round(Math.min(...samples), 2);
    return `${figures[counter].toFixed(2).padStart(7)} ${counter} (at most ${Math.max(...samples).toFixed(2)})`;
  });
  console.log(`${name.padEnd(10)} ${columns.map((column) => column.padEnd(37)).join("").trimEnd()}`);
  return figures;
}

/** Names each count that is above its ceiling, and makes the run fail if there is one. */
function checkCeilings(figures) {
  const ceilings = JSON.parse(fs.readFileSync(CEILINGS_FILE, "utf8"));
  for (const [name, counts] of Object.entries(figures)) {
    for (const [counter, count] of Object.entries(counts)) {
      const ceiling = ceilings[name]?.[counter];
      if (count <= ceiling) continue;
      console.error(`${name} takes ${count} ${counter}, but Benchmarks/ceilings.json allows ${ceiling ?? "none"}.`);
      process.exitCode = 1;
    }
  }
}

export const counts = {
  name: "counts",
  description: `Heap allocations and SQL statements for each push, on SQLite. They hardly depend on the machine.
Each figure is the least of the rounds that follow a warm-up.`,
  workloads: describeWorkloads(),
  options: {
    ...COUNTING_OPTIONS,
    rounds: { summary: "Rounds of each workload.", usual: 2, tiny: 1 },
    check: { summary: "Fails if a count is above its ceiling in Benchmarks/ceilings.json.", isSwitch: true },
  },

  async run(scope, options, workloads) {
    if (usesPostgres) throw new UsageError("counts runs only on SQLite, so unset MARTLET_TEST_POSTGRES.");
    if (options.check && Object.entries(COUNTING_OPTIONS).some(([name, { usual }]) => options[name] !== usual)) {
      throw new UsageError("The ceilings of --check hold only for the default --devices and --requests.");
    }
    const rig = await Rig.create(scope);
    const { gateway, readCounters } = await startCountedGateway(rig);
    const jobs = await Workloads.forCounting(rig, gateway, options);

    const bench = { rig, gateway, readCounters, jobs, rounds: options.rounds };
    const figures = {};
    for (const name of workloads) figures[name] = await countWorkload(bench, name);
    if (options.check) checkCeilings(figures);
    return figures;
  },
};
