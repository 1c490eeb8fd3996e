// The instructions that the gateway executes for each push, as callgrind counts them.
import fs from "node:fs";
import path from "node:path";
import { complete } from "../lib/cost.mjs";
import { Rig } from "../lib/rig.mjs";
import { COUNTING_OPTIONS, describeWorkloads, Workloads } from "../lib/workloads.mjs";

/** A gateway under callgrind, which counts nothing until it is told to. */
class Callgrind {
  #dumps = 0;

  static async start(rig) {
    await rig.run("valgrind", ["--version"]); // This fails with a clear message if it is not installed.
    // valgrind 3.19 gives up on the DWARF 5 that clang writes. The names of the functions stay.
    const binary = path.join(rig.world.dir, "martlet");
    await rig.run("objcopy", ["--strip-debug", rig.binary, binary]);
    const output = path.join(rig.world.dir, "callgrind.out");
    const pipes = `--vgdb-prefix=${path.join(rig.world.dir, "vgdb")}`;
    const gateway = await rig.startGatewayUnder("valgrind", [
      "--tool=callgrind",
      "--quiet",
      "--instr-atstart=no",
      "--fair-sched=yes",
      `--callgrind-out-file=${output}`,
      pipes,
      binary,
    ], { readySeconds: 300 });
    return Object.assign(new Callgrind(), { rig, gateway, output, pipes });
  }

  /** Returns the path of a profile of just what the gateway did during `work`. */
  async profile(work) {
    await this.#tell("instrumentation", "on");
    await this.#tell("zero");
    await work();
    await this.#tell("dump");
    await this.#tell("instrumentation", "off");
    this.#dumps += 1;
    return `${this.output}.${this.#dumps}`;
  }

  /** Sends one of callgrind's monitor commands, which vgdb echoes to stderr. */
  #tell(...command) {
    return this.rig.run("vgdb", [this.pipes, `--pid=${this.gateway.process.pid}`, ...command]);
  }
}

const totalInstructions = (profile) => Number(fs.readFileSync(profile, "latin1").match(/^totals: (\d+)/m)[1]);

export const instructions = {
  name: "instructions",
  description: `Instructions for each push, in one round after a warm-up. The kernel's are left out.
It needs Debian's valgrind, which make does not install.`,
  workloads: describeWorkloads(),
  options: {
    ...COUNTING_OPTIONS,
    keep: { summary: "Keeps each profile there as WORKLOAD.callgrind, for callgrind_annotate.", placeholder: "FOLDER" },
  },

  async run(scope, options, workloads) {
    if (options.keep) fs.mkdirSync(options.keep, { recursive: true });
    const rig = await Rig.create(scope);
    const callgrind = await Callgrind.start(rig);
    const { gateway } = callgrind;
    const jobs = await Workloads.forCounting(rig, gateway, options);

    const figures = {};
    for (const name of workloads) {
      await complete(rig, gateway, jobs[name]()); // This fills caches and pools.
      const job = jobs[name]();
      const profile = await callgrind.profile(() => complete(rig, gateway, job));
      figures[name] = Math.round(totalInstructions(profile) / job.operations);
      console.log(`${name.padEnd(10)} ${figures[name].toLocaleString("en-US").padStart(9)} instructions`);
      if (options.keep) fs.copyFileSync(profile, path.join(options.keep, `${name}.callgrind`));
    }
    return figures;
  },
};
