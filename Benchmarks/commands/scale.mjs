// A large installation on one node or several: importing, sending, searching a long log, and standing idle.
import http from "node:http";
import { sleep, token } from "../../Tests/Acceptance/lib/world.mjs";
import {
  APP,
  AUTHORIZATION,
  HTTP1_CONNECTIONS,
  OVER_HTTP1,
  postRepeatedly,
  timeRequest,
  timeSend,
} from "../lib/callers.mjs";
import { UsageError, usesPostgres } from "../lib/command-line.mjs";
import { fanOut, measureCost, secondsSince } from "../lib/cost.mjs";
import { formatCost, round } from "../lib/figures.mjs";
import { watchGrowth } from "../lib/growth.mjs";
import { CONTENT, importFile, scatteredToken, TOPIC, TOPIC_DEVICES, writeDevices } from "../lib/installation.mjs";
import { Rig } from "../lib/rig.mjs";
import { cpuSeconds, heapMiB, watchHeap } from "../lib/usage.mjs";

/** A search that has more pages than this is taken to be going round in circles. */
const MAX_PAGES = 10_000;

async function importDevices({ rig, gateways: [gateway], agent, devices }) {
  const file = writeDevices(rig.world, devices);
  const growth = await watchGrowth(rig, "device", devices);
  const began = performance.now();
  let seconds;
  const runImport = async () => {
    try {
      await importFile(rig, gateway, file);
    } finally {
      seconds = secondsSince(began);
    }
  };
  let slowest = 0;
  const sendMeanwhile = async () => {
    while (seconds === undefined) {
      slowest = Math.max(slowest, await timeSend(gateway, { to: { tokens: [token(1)] }, ...CONTENT }, agent));
      await sleep(500);
    }
  };
  await Promise.all([runImport(), sendMeanwhile()]);

  console.log(`import: ${seconds.toFixed(0)} s; the slowest send meanwhile took ${slowest.toFixed(0)} ms`);
  return { import_s: round(seconds, 1), import_slowest_send_ms: Math.round(slowest), ...await growth() };
}

/** Measures `work`, prints what it cost, and returns that as figures under the workload's name. */
async function measure({ rig, gateways }, name, pushes, work) {
  const cost = await measureCost(rig, { gateways, pushes }, work);
  const heap = Math.max(...gateways.map(heapMiB));
  console.log(`${name.padEnd(14)} ${formatCost(cost)} CPU each, heap ${heap.toFixed(0)} MiB`);
  return { [`${name}_rate`]: Math.round(cost.rate), [`${name}_us`]: round(cost.microseconds, 1) };
}

/** Each node gets an equal share of the requests, from an h2load of its own. */
function sendToOneUser(bench, name, h2loadOptions) {
  const { rig, gateways, requests } = bench;
  const share = Math.floor(requests / gateways.length);
  const request = { path: `${APP}/notifications`, headers: AUTHORIZATION, body: { to: { users: ["u0"] }, ...CONTENT } };
  const send = () =>
    Promise.all(gateways.map((gateway) => postRepeatedly(rig, gateway, share, request, h2loadOptions)));
  return measure(bench, name, share * gateways.length, send);
}

function sendToTopic(bench, name) {
  const fanOuts = bench.tiny ? 1 : 20;
  return measure(bench, name, fanOuts * TOPIC_DEVICES, async () => {
    for (let sent = 0; sent < fanOuts; sent++) {
      await fanOut(bench.gateways[0], { to: { topics: [TOPIC] }, ...CONTENT }, TOPIC_DEVICES);
    }
  });
}

/** Sends to all devices until the log is long enough. The figures are the last fan-out's, beside the longest log. */
async function fillLog(bench, name) {
  const { rig, gateways: [gateway], devices, log } = bench;
  const fanOuts = Math.max(1, Math.floor(log / devices));
  const growth = await watchGrowth(rig, "delivery", fanOuts * devices);
  let figures;
  for (let sent = 0; sent < fanOuts; sent++) {
    figures = await measure(bench, name, devices, () => fanOut(gateway, { to: { all: true }, ...CONTENT }, devices));
  }
  return { ...figures, ...await growth() };
}

/** Times the first page of each search, once, and then every page of one. The first of them finds the cache cold. */
async function search({ gateways: [gateway], agent }) {
  const get = (route) => timeRequest(gateway, route, { agent });
  const [device] = (await get(`devices?token=${scatteredToken(777)}`)).json.items;
  const [newest] = (await get("deliveries?limit=1")).json.items;
  const routes = {
    by_user: `deliveries?user=${device.user}`,
    by_token: `deliveries?token=${device.token}`,
    by_device: `deliveries?device=${device.id}`,
    by_unknown_user: "deliveries?user=nobody",
    by_notification: `deliveries?notification=${newest.notification_id}`,
    by_reason: "deliveries?reason=Unregistered",
    until: `deliveries?until=${device.created_at}`,
    since: `deliveries?since=${device.created_at}`,
    accepted: "deliveries?status=accepted",
    failed: "deliveries?status=failed",
    queued: "deliveries?status=queued",
    scheduled_notifications: "notifications?status=scheduled",
    labelled_notifications: "notifications?label=x",
    notifications_by_sender: "notifications?sent_by=nobody",
    notifications_by_trace: `notifications?trace_id=${"a".repeat(32)}`,
    campaigns: "notifications?broadcast=true",
    device_summary: "devices/summary",
    audit: "/v1/audit",
    tagged_devices: "devices?tag=a:b",
    retired_devices: "devices?status=retired",
    stats: "stats?step=30m",
    app: "",
  };
  const times = {};
  for (const [name, route] of Object.entries(routes)) {
    const { milliseconds } = await get(route);
    times[name] = round(milliseconds, 1);
    console.log(`${(route || APP).slice(0, 40).padEnd(42)} ${milliseconds.toFixed(1).padStart(6)} ms`);
  }
  times.by_user_all_pages = await searchToTheEnd(get, routes.by_user);
  times.users_page = await openUsersPage(get, (await get(`devices?token=${scatteredToken(778)}`)).json.items[0].user);
  return { search_ms: times };
}

/** What the console asks for on a user's page, for one who has not been looked up before. */
async function openUsersPage(get, user) {
  const began = performance.now();
  const [, logged] = await Promise.all([
    `users/${user}`,
    `deliveries?user=${user}`,
    `deliveries?user=${user}&status=queued`,
    `notifications?user=${user}&status=scheduled`,
  ].map((route) => get(route)));
  await Promise.all(logged.json.items.map((delivery) => get(`notifications/${delivery.notification_id}`)));
  const milliseconds = performance.now() - began;
  console.log(`${"a user's page".padEnd(42)} ${milliseconds.toFixed(1).padStart(6)} ms`);
  return round(milliseconds, 1);
}

/** A page may be short and still have a cursor, so this times a search through the whole log. */
async function searchToTheEnd(get, route) {
  let total = 0;
  let found = 0;
  let cursor = "";
  for (let pages = 1; pages <= MAX_PAGES; pages++) {
    const { milliseconds, json } = await get(`${route}&cursor=${encodeURIComponent(cursor)}`);
    total += milliseconds;
    found += json.items.length;
    cursor = json.next_cursor;
    if (cursor !== null) continue;
    if (!found) throw new Error(`${route} found nothing.`);
    console.log(`${`by user, all pages: ${pages}, found: ${found}`.padEnd(42)} ${total.toFixed(1).padStart(6)} ms`);
    return round(total, 1);
  }
  throw new Error(`${route} did not end within ${MAX_PAGES} pages.`);
}

async function idle({ gateways: [gateway], tiny }) {
  const seconds = tiny ? 0.2 : 5;
  const cpuBefore = cpuSeconds([gateway]);
  await sleep(seconds * 1000);
  const percent = round((cpuSeconds([gateway]) - cpuBefore) / seconds * 100, 1);
  console.log(`idle: ${percent}% of a core`);
  return { idle_percent: percent };
}

export const scale = {
  name: "scale",
  description: `Rates, times and sizes of a large installation, on one node or several. The workloads run in this order.
The import always runs, and so does log before search.`,
  workloads: {
    import: { summary: "Imports the devices from a CSV file, with a send every half second.", run: importDevices },
    one_user: {
      summary: "Single sends to one user on HTTP/2, shared among the nodes.",
      run: (bench, name) => sendToOneUser(bench, name, ["-c4", "-m200"]),
    },
    one_user_http1: {
      summary: "The same on 64 HTTP/1.1 connections to each node.",
      run: (bench, name) => sendToOneUser(bench, name, OVER_HTTP1),
    },
    topic: { summary: "Twenty fan-outs to a topic of 1,000 devices.", run: sendToTopic },
    log: { summary: "Fan-outs to all devices, until --log deliveries are logged.", run: fillLog },
    search: { summary: "The first page of each kind of search, and the console's overview.", run: search },
    idle: { summary: "The CPU time of a gateway that has nothing to do.", run: idle },
  },
  options: {
    devices: { summary: "Devices to import.", usual: 1_000_000, tiny: TOPIC_DEVICES, least: TOPIC_DEVICES },
    requests: { summary: "Single sends in each of their workloads.", usual: 90_000, tiny: 500 },
    log: { summary: "Deliveries to log before searching.", usual: 10_000_000, tiny: 2000 },
    nodes: { summary: "Gateways on the database. Several need PostgreSQL.", usual: 1 },
  },

  async run(scope, options, workloads) {
    if (options.nodes > 1 && !usesPostgres) throw new UsageError("Several nodes need MARTLET_TEST_POSTGRES.");
    if (options.requests < options.nodes * HTTP1_CONNECTIONS) {
      throw new UsageError(`--requests must be at least ${HTTP1_CONNECTIONS} for each node.`);
    }
    const rig = await Rig.create(scope);
    const gateways = await rig.startGateways(options.nodes);
    const peakHeap = watchHeap(scope, gateways);
    const agent = new http.Agent({ keepAlive: true });
    scope.after(() => agent.destroy());

    const bench = { ...options, rig, gateways, agent };
    const chosen = ["import", ...workloads, ...(workloads.includes("search") ? ["log"] : [])];
    const figures = {};
    for (const [name, { run }] of Object.entries(this.workloads)) {
      if (chosen.includes(name)) Object.assign(figures, await run(bench, name));
    }
    return { ...figures, heap_mib: peakHeap() };
  },
};
