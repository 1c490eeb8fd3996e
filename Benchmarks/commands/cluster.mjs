// Several nodes on PostgreSQL: what they wait for, and what they cost the database.
import { UsageError, usesPostgres } from "../lib/command-line.mjs";
import { Rig } from "../lib/rig.mjs";
import { databaseCPU } from "./cluster/database-cpu.mjs";
import { distance } from "./cluster/distance.mjs";
import { retention } from "./cluster/retention.mjs";
import { slowCommits } from "./cluster/slow-commits.mjs";

export const cluster = {
  name: "cluster",
  description: `What nodes on PostgreSQL wait for, and what they cost it. Each workload has a database of its own.
It needs a server on this machine that does nothing else, such as that of scripts/with-postgres.`,
  workloads: {
    slow_commits: {
      summary: "Callers who each wait for their answer, on one node and on three, with slow commits.",
      run: slowCommits,
    },
    distance: { summary: "A fan-out on two nodes, with the database on loopback and then far away.", run: distance },
    database_cpu: { summary: "PostgreSQL's CPU time and bytes for each push.", run: databaseCPU },
    retention: { summary: "Sizes and rates under a steady load, before, during and after a pg_dump.", run: retention },
  },
  options: {
    devices: { summary: "Devices to import, except in slow_commits.", usual: 150_000, tiny: 5000, least: 5000 },
    requests: { summary: "Single sends in database_cpu.", usual: 50_000, tiny: 500 },
    commitMs: { summary: "How long a commit waits in slow_commits, up to 100.", usual: 5 },
    measureMs: { summary: "How long each measurement of slow_commits lasts.", usual: 3000, tiny: 100 },
    roundTripMs: { summary: "How far away the database is in distance.", usual: 2 },
    phaseSeconds: { summary: "How long each of retention's three phases lasts.", usual: 55, tiny: 1 },
    retentionSeconds: { summary: "For how long the log is kept in retention.", usual: 10, tiny: 2, least: 2 },
  },

  async run(scope, options, workloads) {
    if (!usesPostgres || !process.env.MARTLET_TEST_POSTGRES_ADMIN) {
      throw new UsageError("cluster needs MARTLET_TEST_POSTGRES and MARTLET_TEST_POSTGRES_ADMIN.");
    }
    if (options.commitMs > 100) throw new UsageError("--commit-ms is at most 100, which is PostgreSQL's limit.");
    const figures = {};
    for (const name of workloads) {
      console.log(name);
      figures[name] = await scope.within(async (inner) => this.workloads[name].run(await Rig.create(inner), options));
    }
    return figures;
  },
};
