// Whether a steady load leaves the database at a steady size, even beside a pg_dump that keeps its snapshot and locks.
import { sleep, until } from "../../../Tests/Acceptance/lib/world.mjs";
import { assertNoRepeats, fanOut, secondsSince, waitForPushes } from "../../lib/cost.mjs";
import { percentile, perSecond, round } from "../../lib/figures.mjs";
import { CONTENT, importNumberedUsers } from "../../lib/installation.mjs";
import { databaseURL, query } from "../../lib/postgres.mjs";
import { Probe } from "../../lib/probe.mjs";
import { startBlocked } from "../../lib/programs.mjs";

const SAMPLE_SECONDS = 2.5;

// Partitions are found by their names, so that one which is detached and not yet dropped still counts.
const SIZES = `
  WITH tables AS (
    SELECT relname ~ '^deliveries(_from_[0-9]+)?$' AS is_log, relname, pg_total_relation_size(oid) AS bytes
    FROM pg_class
    WHERE relkind = 'r' AND relnamespace = current_schema()::regnamespace
  )
  SELECT json_build_object(
    'log', sum(bytes) FILTER (WHERE is_log),
    'claims', sum(bytes) FILTER (WHERE relname = 'claims'),
    'others', sum(bytes) FILTER (WHERE NOT is_log AND relname <> 'claims'),
    'partitions', count(*) FILTER (WHERE is_log)
  )
  FROM tables`;

// pg_dump locks every table before it copies the first.
const BLOCKED_DUMPS = `
  SELECT count(*)
  FROM pg_stat_activity
  WHERE datname = current_database() AND application_name = 'pg_dump' AND backend_xmin IS NOT NULL
    AND query LIKE 'COPY %'`;

const mebibytes = (bytes) => round(bytes / 2 ** 20, 1);

/** The sizes of the log, of the claims and of all other tables, with their indexes, and the pushes so far. */
async function takeSample(rig) {
  const sizes = JSON.parse(await query(rig, SIZES));
  if (sizes.log === null || sizes.claims === null) throw new Error("The database has no deliveries or no claims.");
  return { ...sizes, pushes: await rig.pushesArrived(), time: performance.now() };
}

const rateBetween = (earlier, later) => (later.pushes - earlier.pushes) * 1000 / (later.time - earlier.time);

/** Takes and prints samples for `seconds`, and returns them. */
async function watch(rig, phase, seconds) {
  const samples = [await takeSample(rig)];
  const began = performance.now();
  while (secondsSince(began) < seconds) {
    await sleep(Math.min(SAMPLE_SECONDS, seconds) * 1000);
    const sample = await takeSample(rig);
    const sizes = ["log", "claims", "others"].map((name) =>
      `${name} ${mebibytes(sample[name]).toFixed(1).padStart(6)}`
    );
    const moment = `${phase.padEnd(6)} ${secondsSince(began).toFixed(0).padStart(4)} s`;
    const rate = perSecond(rateBetween(samples.at(-1), sample));
    console.log(`${moment} ${rate} | MiB: ${sizes.join(", ")} | partitions ${sample.partitions}`);
    samples.push(sample);
  }
  return samples;
}

/** Watches one phase with small sends beside it, and returns its figures. */
async function measurePhase(bench, phase) {
  const { rig, probe, phaseSeconds } = bench;
  const { result: samples, waits, failures } = await probe.during(() => watch(rig, phase, phaseSeconds), 0);
  if (failures.length) throw new Error(`${failures.length} small sends failed ${phase} the dump: ${failures[0]}`);
  bench.pushes += waits.length;

  const figures = { rate: Math.round(rateBetween(samples[0], samples.at(-1))) };
  for (const name of ["log", "claims", "others"]) {
    figures[`${name}_peak_mib`] = mebibytes(Math.max(...samples.map((sample) => sample[name])));
    figures[`${name}_end_mib`] = mebibytes(samples.at(-1)[name]);
  }
  figures.small_send_p95_ms = Math.round(percentile(waits, 95));
  figures.small_send_max_ms = Math.round(Math.max(...waits));
  return figures;
}

async function measurePhases(bench) {
  const { rig } = bench;
  const isDumpBlocked = async () => await query(rig, BLOCKED_DUMPS) === "1";
  const before = await measurePhase(bench, "before");

  const finishDump = await startBlocked(rig.scope, "pg_dump", [databaseURL(rig)]);
  await until("pg_dump to take its snapshot and its locks", isDumpBlocked, 60, 100);
  const during = await measurePhase(bench, "during");
  if (!await isDumpBlocked()) throw new Error("pg_dump did not keep its snapshot to the end of its phase.");
  await finishDump();

  return { before, during, after: await measurePhase(bench, "after") };
}

/** One node sends to all devices again and again, as fast as it can. The other gets a small send every 25 ms. */
export async function retention(rig, { devices, phaseSeconds, retentionSeconds }) {
  rig.world.config.retention = `${retentionSeconds}s`;
  const gateways = await rig.startGateways(2);
  await importNumberedUsers(rig, gateways[0], devices);
  const bench = { rig, probe: new Probe(rig.scope, gateways[1]), phaseSeconds, pushes: 0 };

  let isOver = false;
  const keepSending = async () => {
    while (!isOver) {
      await fanOut(gateways[0], { to: { all: true }, ...CONTENT }, devices);
      bench.pushes += devices;
    }
  };
  const [phases] = await Promise.all([measurePhases(bench).finally(() => isOver = true), keepSending()]);
  await waitForPushes(rig, { gateways }, bench.pushes);
  await assertNoRepeats(rig, bench.pushes);
  console.table(phases);
  return phases;
}
