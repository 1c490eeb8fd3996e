// How much heavy work delays everyone else's small sends.
import { addFCM, droid } from "../../Tests/Acceptance/lib/fcm.mjs";
import { range, sleep, token } from "../../Tests/Acceptance/lib/world.mjs";
import { usesPostgres } from "../lib/command-line.mjs";
import { distantDatabase } from "../lib/distant-database.mjs";
import { percentile, round } from "../lib/figures.mjs";
import { Probe } from "../lib/probe.mjs";
import { Rig } from "../lib/rig.mjs";
import { watchHeap } from "../lib/usage.mjs";

const FULL_SIZES = {
  devices: 200_000,
  topics: 5000,
  namedTopics: usesPostgres ? 1000 : 5000,
  namedRecipients: 10_000,
  batchItems: 1000,
  batchUsers: usesPostgres ? 10 : 100,
  launches: 900,
  burstRequests: 24,
  largeBodyArrays: 950_000,
  freezes: 3,
  freezeSeconds: 2,
  idleSeconds: 3,
  campaignSeconds: 6,
  leastProbeSeconds: 1,
};

const TINY_SIZES = {
  devices: 300,
  topics: 10,
  namedTopics: 5,
  namedRecipients: 20,
  batchItems: 3,
  batchUsers: 5,
  launches: 10,
  burstRequests: 2,
  largeBodyArrays: 5000,
  freezes: 1,
  freezeSeconds: 0.2,
  idleSeconds: 0.2,
  campaignSeconds: 1,
  leastProbeSeconds: 0.1,
};

const IMPORT_ROWS = 10_000;

/** User u0 gets the small sends, so the heavy work names others. */
const users = (count, first = 1) => range(count, first).map((n) => `u${n}`);

// A workload's `prepare` builds its requests, and returns the job, which alone is timed. A job that sends a campaign
// returns how many of its pushes were accepted.
const WORKLOADS = {
  idle: {
    summary: "Nothing else runs.",
    prepare: ({ sizes }) => () => sleep(sizes.idleSeconds * 1000),
  },
  plain: {
    summary: "A fan-out to all 200,000 devices.",
    prepare: (bench) => campaign(bench, { to: { all: true } }),
  },
  where: {
    summary: "A fan-out to the half of them that has a tag.",
    prepare: (bench) => campaign(bench, { to: { all: true }, where: { tags: { plan: "pro" } } }),
  },
  users: {
    summary: "A send to a list of 10,000 users.",
    prepare: (bench) => campaign(bench, { to: { users: users(bench.sizes.namedRecipients) } }),
  },
  topics: {
    summary: "A send to 5,000 topics, or 1,000 on PostgreSQL.",
    prepare: (bench) => campaign(bench, { to: { topics: range(bench.sizes.namedTopics).map((n) => `t${n}`) } }),
  },
  batch: {
    summary: "A batch of 1,000 sends to 100 users each, or 10 on PostgreSQL.",
    prepare: batch,
  },
  launches: {
    summary: "900 known devices register at once, with a new app version.",
    prepare: launches,
  },
  fcm_tokens: {
    summary: "24 requests at once, each with 10,000 FCM tokens and due tomorrow.",
    prepare(bench) {
      const to = { provider: "fcm", tokens: range(bench.sizes.namedRecipients).map(droid) };
      return burst(bench, JSON.stringify({ to, body: "Hi", delay: 86_400 }), [202]);
    },
  },
  large_bodies: {
    summary: "24 requests at once, each with 3.8 MB of JSON that cannot fit a payload.",
    prepare(bench) {
      const arrays = "[0],".repeat(bench.sizes.largeBodyArrays);
      return burst(bench, `{"to":{"all":true},"body":"Hi","data":{"x":[${arrays}0]}}`, [413, 422]);
    },
  },
  frozen_node: {
    summary: "A fan-out whose node is frozen three times for two seconds. It needs PostgreSQL.",
    needsPostgres: true,
    prepare: (bench) => campaign(bench, { to: { all: true } }, () => freezeRepeatedly(bench)),
  },
};

/** The job sends to an audience, and waits until that is done or its time is up. What is left is cancelled later. */
function campaign({ busyNode, otherNode, sizes, campaigns }, audience, meanwhile = () => {}) {
  return async () => {
    const { id } = await busyNode.enqueue({ body: "Sale", ...audience });
    campaigns.push(id);
    await meanwhile();
    const deadline = performance.now() + sizes.campaignSeconds * 1000;
    let progress;
    do {
      progress = await otherNode.get(`notifications/${id}`);
      if (progress.status === "done") break;
      await sleep(100);
    } while (performance.now() < deadline);
    return progress.counts.accepted;
  };
}

async function cancelCampaigns({ busyNode, campaigns }) {
  for (const id of campaigns.splice(0)) {
    await busyNode.finished(await busyNode.expect(200, "POST", `notifications/${id}/cancel`), 120);
  }
}

function batch({ busyNode, sizes }) {
  const spacing = Math.floor(sizes.devices / 2 / sizes.batchItems);
  const notifications = range(sizes.batchItems).map((n) => ({
    to: { users: users(sizes.batchUsers, 1 + n * spacing) },
    body: "Hi",
  }));
  return async () => {
    const { items } = await busyNode.expect(202, "POST", "notifications/batch", { notifications });
    const refused = items.find(({ error }) => error);
    if (refused) throw new Error(`An item of the batch was refused: ${JSON.stringify(refused.error)}`);
    await busyNode.finished(items.at(-1), 120);
  };
}

function launches({ busyNode, sizes }) {
  const devices = range(sizes.launches, 1).map((n) => ({ token: token(n), user: `u${n}`, app_version: "2" }));
  return async () => {
    await Promise.all(devices.map((device) => busyNode.register(device)));
  };
}

/** The job posts one body many times at once. Each answer must have one of `statuses`, or be 503 to shed load. */
function burst({ busyNode, sizes }, body, statuses) {
  return async () => {
    const answers = await Promise.all(
      range(sizes.burstRequests).map((n) =>
        busyNode.call("POST", "notifications", body, { headers: { "idempotency-key": `${Date.now()}-${n}` } })
      ),
    );
    const unexpected = answers.find(({ status }) => status !== 503 && !statuses.includes(status));
    if (unexpected) throw new Error(`A request was answered ${unexpected.status}: ${unexpected.text}`);
    const shed = answers.filter(({ status }) => status === 503).length;
    if (shed) console.error(`${shed} of the ${answers.length} large requests were answered 503.`);
  };
}

/** What a frozen node had claimed has to wait for it, or for its lease to run out. Nothing else should wait. */
async function freezeRepeatedly({ busyNode, sizes }) {
  for (let freezes = 0; freezes < sizes.freezes; freezes++) {
    await sleep(300);
    busyNode.process.kill("SIGSTOP");
    await sleep(sizes.freezeSeconds * 1000);
    busyNode.process.kill("SIGCONT");
  }
}

async function importDevices(gateway, { devices, topics }) {
  for (let first = 0; first < devices; first += IMPORT_ROWS) {
    const rows = range(Math.min(IMPORT_ROWS, devices - first), first).map((n) =>
      JSON.stringify({
        token: token(n),
        user: `u${n}`,
        topics: [`t${n % topics}`],
        tags: { plan: n % 2 ? "pro" : "free" },
      })
    );
    await gateway.expect(200, "POST", "devices/import", rows.join("\n"));
  }
}

/** Returns the node for the heavy work and the node for the small sends, which on SQLite are the same. */
async function startNodes(scope, sizes, roundTripMs) {
  const rig = await Rig.create(scope);
  await addFCM(scope, rig.world);
  const importer = await rig.startGateway();
  await importDevices(importer, sizes);
  if (!usesPostgres) return { busyNode: importer, otherNode: importer };

  await importer.stop("SIGTERM");
  const { config } = rig.world;
  if (roundTripMs) config.database = await distantDatabase(scope, config.database, roundTripMs);
  return { busyNode: await rig.startGateway(), otherNode: await rig.startGateway() };
}

/** Runs one workload beside the small sends. If it fails, the run goes on and ends with status 1. */
async function measure(bench, name) {
  const job = WORKLOADS[name].prepare(bench);
  const reportFailure = (error) => {
    console.error(`${name} failed: ${error.message}`);
    process.exitCode = 1;
  };
  const { result: accepted, seconds, waits, failures } = await bench.probe.during(
    () => job().catch(reportFailure),
    bench.sizes.leastProbeSeconds,
  );
  if (failures.length === waits.length) {
    reportFailure(new Error(`No small send succeeded. ${failures[0] ?? "None was started."}`));
  } else if (failures.length) {
    console.error(`${failures.length} of ${waits.length} small sends failed beside ${name}. The first: ${failures[0]}`);
  }
  await cancelCampaigns(bench);
  const rate = accepted === undefined ? undefined : Math.round(accepted / seconds);
  return { rate, seconds, median: percentile(waits, 50), p95: percentile(waits, 95) };
}

export const neighbours = {
  name: "neighbours",
  description:
    `How much heavy work delays small sends. While each workload runs, a send to one user starts every 25 ms and
is awaited to its outcome. The figure is the 95th percentile of their times, over the same beside plain.
On PostgreSQL the work goes to one node and the small sends to another, and the unit is idle in place of plain.`,
  workloads: WORKLOADS,
  options: {
    roundTripMs: { summary: "How far the nodes are from PostgreSQL.", usual: 2, tiny: 1, least: 0 },
  },

  async run(scope, { tiny, roundTripMs }, workloads) {
    const sizes = tiny ? TINY_SIZES : FULL_SIZES;
    const { busyNode, otherNode } = await startNodes(scope, sizes, roundTripMs);
    const bench = { busyNode, otherNode, sizes, campaigns: [], probe: new Probe(scope, otherNode) };
    const peakHeap = watchHeap(scope, [busyNode]);
    const figures = {};
    let unit;
    for (const name of new Set([usesPostgres ? "idle" : "plain", ...workloads])) {
      const { rate, seconds, median, p95 } = await measure(bench, name);
      unit ??= p95;
      if (name === "idle" && usesPostgres && roundTripMs) figures.idle_round_trips = Math.round(median / roundTripMs);
      figures[name] = round(p95 / unit, 1);
      if (rate !== undefined) figures[`${name}_rate`] = rate;

      const pace = rate === undefined ? `${seconds.toFixed(1)} s` : `${rate}/s`;
      const delays = `median ${Math.round(median)} ms, p95 ${Math.round(p95)} ms, ratio ${figures[name]}`;
      console.log(`${name.padEnd(13)} ${pace.padStart(9)} | small sends: ${delays}`);
    }
    return { ...figures, heap_mib: peakHeap() };
  },
};
