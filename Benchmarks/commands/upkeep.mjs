// Work whose cost should follow its own job. Each is measured at a usual size and at ten times that.
import fs from "node:fs";
import { CLIENT_KEY, range, refuse, sleep, token } from "../../Tests/Acceptance/lib/world.mjs";
import { APP, AUTHORIZATION, makeVariedCaller, postRepeatedly, timeRequest } from "../lib/callers.mjs";
import { usesPostgres } from "../lib/command-line.mjs";
import { fanOut, measureCost, poll, secondsSince } from "../lib/cost.mjs";
import { perSecond, round } from "../lib/figures.mjs";
import { findBinary, Rig } from "../lib/rig.mjs";
import { cpuSeconds } from "../lib/usage.mjs";

const CONTENT = { title: "Your order has shipped", body: "It should reach you on Thursday." };
const TO_ALL = { to: { all: true }, ...CONTENT };
const ERASED_DEVICES = 100;
const SENDS_TO_ERASED = 5;
const INSTALLATION_TOKEN_LIMIT = 1000;
const OVERLAPPING_DRY_RUNS = 4;
const SENDS_AT_ONCE = 500;
const BAD_IN_TEN = 3;
const DAY_MS = 86_400_000;
const MIB = 1 << 20;

const tenfold = (size) => [size, 10 * size];
const post = (route, body, headers = AUTHORIZATION) => ({ path: `${APP}/${route}`, headers, body });
const report = (name, size, text) =>
  console.log(`${name.padEnd(12)} ${size.toLocaleString("en-US").padStart(10)} ${text}`);

/** Runs `measure` for each size on a database of its own, and returns the figures by size. */
async function atSizes({ scope }, sizes, measure) {
  const figures = {};
  for (const size of sizes) {
    figures[size] = await scope.within(async (inner) => measure(await Rig.create(inner), size));
  }
  return figures;
}

/** Registers one device for each of the users u0, u1 and so on. Returns a caller whose `{n}` ranges over them. */
async function registerUsers(rig, gateway, devices, fields = {}) {
  const postVaried = await makeVariedCaller(rig, devices);
  await postVaried(gateway, devices, post("devices", { token: "{token}", user: "u{n}", ...fields }));
  return postVaried;
}

/** The gateway's CPU microseconds for each of the `count` things that `work` does. */
async function microsecondsEach(gateway, count, work) {
  const before = cpuSeconds([gateway]);
  await work();
  return round((cpuSeconds([gateway]) - before) * 1e6 / count, 1);
}

async function stopCleanly(gateway) {
  const status = await gateway.stop("SIGTERM");
  if (status !== 0) throw new Error(`After SIGTERM the gateway ended with ${status ?? gateway.process.signalCode}.`);
}

const requestErasure = (gateway, user) => timeRequest(gateway, `users/${user}`, { method: "DELETE" });

async function timeErasure(gateway, user) {
  const { milliseconds } = await requestErasure(gateway, user);
  for (const list of ["devices", "deliveries"]) {
    const { items } = await gateway.get(`${list}?user=${user}&limit=1`);
    if (items.length) throw new Error(`The erasure left ${list} of ${user}.`);
  }
  return milliseconds;
}

/** Sends SIGTERM `afterMs` into an erasure, and times the exit. A short erasure may be over before the signal. */
async function interruptErasure(gateway, user, afterMs) {
  let isOver = false;
  // The gateway may finish the erasure, refuse it or hang up. Only the time that it takes to end is measured.
  const erasing = requestErasure(gateway, user).catch(() => {}).finally(() => isOver = true);
  await sleep(afterMs);
  const wasUnderWay = !isOver;
  const began = performance.now();
  await stopCleanly(gateway);
  const milliseconds = performance.now() - began;
  await erasing;
  return { milliseconds, wasUnderWay };
}

function erasure(bench, name) {
  return atSizes(bench, tenfold(bench.requests), async (rig, requests) => {
    const gateway = await rig.startGateway();
    const postVaried = await registerUsers(rig, gateway, bench.tiny ? 100 : 10_000);
    const users = ["first", "second", "third"];
    await gateway.registerMany(users.length * ERASED_DEVICES, (n) => ({ user: users[n % users.length] }));
    const sendTo = (user, count, fields) =>
      postVaried(gateway, count, post("notifications", { to: { users: [user] }, ...CONTENT, ...fields }));

    // The erased users' own history is the same at every size, and is spread through the log.
    const share = Math.ceil(requests / SENDS_TO_ERASED);
    const pushes = SENDS_TO_ERASED * (share + users.length * ERASED_DEVICES);
    await measureCost(rig, { gateways: [gateway], pushes }, async () => {
      for (let sent = 0; sent < SENDS_TO_ERASED; sent++) {
        for (const user of users) await sendTo(user, 1);
        await sendTo("u{n}", share);
      }
    });
    const allSent = await timeErasure(gateway, users[0]);

    // A request that is not due yet has no delivery, so the log cannot lead an erasure to it.
    await sendTo("u{n}", Math.ceil(requests / 10), { send_at: new Date(Date.now() + DAY_MS).toISOString() });
    const withScheduled = await timeErasure(gateway, users[1]);
    const exit = await interruptErasure(gateway, users[2], withScheduled / 4);

    report(
      name,
      requests,
      `requests: ${allSent.toFixed(0)} ms; ${withScheduled.toFixed(0)} ms with a tenth more scheduled; ` +
        `exit ${exit.milliseconds.toFixed(0)} ms after a SIGTERM ${exit.wasUnderWay ? "during" : "after"} an erasure`,
    );
    return {
      ms: Math.round(allSent),
      with_scheduled_ms: Math.round(withScheduled),
      sigterm_ms: Math.round(exit.milliseconds),
      sigterm_during: exit.wasUnderWay,
    };
  });
}

function receipts(bench, name) {
  return atSizes(bench, tenfold(bench.campaign), async (rig, devices) => {
    // Every receipt comes from one address here.
    rig.world.config.limits = { client_rate: 1_000_000 };
    const gateway = await rig.startGateway();
    const installation = "{token}";
    const postVaried = await registerUsers(rig, gateway, devices, { installation });
    await fanOut(gateway, { ...TO_ALL, track: true }, devices);
    const [{ id }] = (await gateway.get("notifications?limit=1")).items;

    const receipt = { installation, notification_id: id, event: "received" };
    const request = post("receipts", receipt, { authorization: `Bearer ${CLIENT_KEY}` });
    const us = await microsecondsEach(gateway, devices, () => postVaried(gateway, devices, request));
    const { received } = (await gateway.get(`notifications/${id}`)).receipts;
    if (received !== devices) throw new Error(`${received} of ${devices} receipts were counted.`);
    report(name, devices, `devices: ${us.toFixed(1)} µs CPU each`);
    return { us };
  });
}

/** The registrations go one at a time, because those that share a commit would also share what it reads. */
function registration(bench, name) {
  const { registrations, topics, tiny } = bench;
  return atSizes(bench, tiny ? tenfold(2) : [...tenfold(10), INSTALLATION_TOKEN_LIMIT], async (rig, tokens) => {
    const gateway = await rig.startGateway();
    const fields = { installation: "i".repeat(32), user: "u0", topics: range(topics).map((n) => `topic-${n}`) };
    await gateway.registerMany(tokens, () => fields);
    const request = post("devices", { token: token(0), ...fields });
    const repeat = () => postRepeatedly(rig, gateway, registrations, request, ["--h1", "-c1"]);
    const us = await microsecondsEach(gateway, registrations, repeat);
    report(name, tokens, `tokens: ${us.toFixed(1)} µs CPU each`);
    return { us };
  });
}

function dryRuns(bench, name) {
  if (usesPostgres) return console.log(`${name} is skipped, because only SQLite has a -wal file.`);
  return atSizes(bench, tenfold(bench.devices), async (rig, devices) => {
    const loader = await rig.startGateway();
    const postVaried = await registerUsers(rig, loader, devices);
    // A clean stop removes the -wal file that the registrations have grown.
    await stopCleanly(loader);
    const gateway = await rig.startGateway();

    // The number of sends is fixed, so that a slow gateway has as much to write as a fast one.
    let [runs, sends, largest] = [0, 0, 0];
    const sendSteadily = async () => {
      while (sends < bench.sends) {
        const count = Math.min(SENDS_AT_ONCE, bench.sends - sends);
        await postVaried(gateway, count, post("notifications", { to: { users: ["u{n}"] }, ...CONTENT }));
        sends += count;
        largest = Math.max(largest, fs.statSync(`${rig.world.config.database}-wal`).size);
      }
    };
    const repeatDryRun = async () => {
      for (; sends < bench.sends; runs++) await timeRequest(gateway, "notifications?dry_run=true", { body: TO_ALL });
    };
    await Promise.all([sendSteadily(), ...range(OVERLAPPING_DRY_RUNS).map(repeatDryRun)]);

    report(name, devices, `devices: -wal of ${(largest / MIB).toFixed(0)} MiB, ${runs} dry runs, ${sends} sends`);
    return { wal_mib: round(largest / MIB, 1), runs, sends };
  });
}

/** The sink refuses nothing, so both fan-outs go to the acceptance suites' stand-ins, which are slower. */
function badTokens(bench, name) {
  return atSizes(bench, tenfold(bench.audience), async (rig, devices) => {
    const { production, sandbox, apns } = rig.world;
    apns.production.url = production.url;
    const gateway = await rig.startGateway();
    await gateway.registerMany(devices);
    const tokens = range(devices).map(token);

    const measureRate = async (badTokens) => {
      for (const environment of [production, sandbox]) {
        environment.requests = [];
        environment.answer = async (request) => {
          if (bench.delayMs) await sleep(bench.delayMs);
          return badTokens.has(request.token) ? refuse(400, "BadDeviceToken") : undefined;
        };
      }
      const began = Date.now();
      const { id } = await gateway.enqueue(TO_ALL);
      const { counts } = await poll("the fan-out", async () => {
        const progress = await gateway.get(`notifications/${id}`);
        return progress.status === "done" && progress;
      });
      const rateUntil = (time) => Math.round(devices * 1000 / Math.max(1, time - began));
      if (counts.failed !== badTokens.size || counts.accepted !== devices - badTokens.size) {
        throw new Error(`The fan-out ended with ${JSON.stringify(counts)}.`);
      }
      return { whole: rateUntil(Date.now()), good: rateUntil(production.accepted.at(-1).at) };
    };
    await measureRate(new Set()); // This opens the connection and warms up the stand-in.
    const clean = await measureRate(new Set());
    const { whole, good } = await measureRate(new Set(tokens.filter((_, n) => n % 10 < BAD_IN_TEN)));

    report(
      name,
      devices,
      `devices: ${perSecond(clean.whole)} with none, ${perSecond(whole)} with ${BAD_IN_TEN * 10}%, ` +
        `${perSecond(good)} until the last good token`,
    );
    return { clean_rate: clean.whole, bad_rate: whole, until_last_good_rate: good };
  });
}

function migration(bench, name) {
  if (!bench.from) return console.log(`${name} is skipped, because --from names no earlier binary.`);
  return atSizes(bench, [Math.ceil(bench.log / 10), bench.log], async (rig, log) => {
    const earlier = await rig.startGateway({ binary: bench.from });
    const fanOuts = Math.ceil(log / (bench.tiny ? 1000 : 100_000));
    const devices = Math.ceil(log / fanOuts);
    await registerUsers(rig, earlier, devices);
    for (let sent = 0; sent < fanOuts; sent++) await fanOut(earlier, TO_ALL, devices);
    await stopCleanly(earlier);

    const began = performance.now();
    const gateway = await rig.startGateway({ readySeconds: 3600 });
    const seconds = secondsSince(began);
    const { items } = await gateway.get("deliveries?status=accepted&limit=1");
    if (!items.length) throw new Error("The log is empty after the migration.");
    report(name, log, `deliveries: ready after ${seconds.toFixed(1)} s`);
    return { s: round(seconds, 2) };
  });
}

export const upkeep = {
  name: "upkeep",
  description:
    `Whether a cost follows its own job. Each workload runs at a usual size and at ten times that, each time on
a new database.`,
  workloads: {
    erasure: { summary: "Erases a user with 100 devices, and sends SIGTERM during another erasure.", run: erasure },
    receipts: { summary: "The CPU time for each receipt of a tracked campaign.", run: receipts },
    registration: {
      summary: "The CPU time to register a token again, in an installation of 10, 100 and 1,000.",
      run: registration,
    },
    dry_runs: { summary: "SQLite's largest -wal file, with four dry runs at a time beside sends.", run: dryRuns },
    bad_tokens: { summary: "A fan-out with 30% bad tokens, against one with none.", run: badTokens },
    migration: { summary: "The time until ready on a database that --from has filled.", run: migration },
  },
  options: {
    requests: { summary: "Stored requests beside the smaller erasure.", usual: 100_000, tiny: 50 },
    campaign: { summary: "Devices in the smaller tracked campaign.", usual: 20_000, tiny: 50 },
    registrations: { summary: "Times that the token is registered again.", usual: 2000, tiny: 20 },
    topics: { summary: "Topics of each token in the installation.", usual: 200, tiny: 10 },
    devices: { summary: "Devices in the smaller dry runs.", usual: 100_000, tiny: 50 },
    sends: { summary: "Single sends beside the dry runs.", usual: 50_000, tiny: 100 },
    audience: { summary: "Devices in the smaller fan-out with bad tokens.", usual: 5000, tiny: 20, least: 10 },
    delayMs: { summary: "How long APNs takes to answer in bad_tokens.", usual: 0, least: 0 },
    from: { summary: "The earlier binary, whose database is migrated.", placeholder: "BINARY" },
    log: { summary: "Deliveries in the larger migration.", usual: 10_000_000, tiny: 500 },
  },

  async run(scope, options, workloads) {
    const bench = { ...options, scope, from: options.from && findBinary(options.from) };
    const figures = {};
    for (const name of workloads) figures[name] = await this.workloads[name].run(bench, name);
    return figures;
  },
};
