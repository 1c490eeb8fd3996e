// The gateway's CPU time for each push, beside a pure relay or an earlier binary.
import { BUNDLE_ID, MARTLET } from "../../Tests/Acceptance/lib/world.mjs";
import {
  APP,
  AUTHORIZATION,
  HTTP1_CONNECTIONS,
  makeVariedCaller,
  OVER_HTTP1,
  postRepeatedly,
  timeSend,
} from "../lib/callers.mjs";
import { fanOut, measureCost, secondsSince } from "../lib/cost.mjs";
import { formatCost, median, percentile, perSecond, round } from "../lib/figures.mjs";
import { startRelay } from "../lib/relay.mjs";
import { findBinary, Rig } from "../lib/rig.mjs";
import { watchHeap } from "../lib/usage.mjs";

const ALERT = {
  title: "Your order has shipped",
  body: "It is on its way and should reach you on Thursday between nine and noon.",
};
const CONTENT = { ...ALERT, badge: 3, sound: "default", data: { order: 48151623 } };
const TO_ALL = { to: { all: true }, ...CONTENT };
const UNREGISTERED_TOKEN = "a1".repeat(32);

/** A request that sends the content to an audience. */
const sendTo = (to, headers = {}) => ({
  path: `${APP}/notifications`,
  headers: { ...AUTHORIZATION, ...headers },
  body: { to, ...CONTENT },
});

/** The same push as APNs gets it, with filler of a provider token's length. */
const apnsRequest = (token) => ({
  path: `/3/device/${token}`,
  headers: { authorization: `bearer ${"eyJhbGciOi".repeat(20)}`, "apns-topic": BUNDLE_ID, "apns-push-type": "alert" },
  body: { aps: { alert: ALERT, badge: 3, sound: "default" }, order: 48151623 },
});

/** A gateway with its devices registered. Each workload's method returns what it cost. */
class GatewaySubject {
  static async start(scope, binary, { devices, requests, delayMs }) {
    const rig = await Rig.create(scope, { binary, delayMs });
    const postVaried = await makeVariedCaller(rig, devices);
    const gateway = await rig.startGateway();
    const peakHeap = watchHeap(scope, [gateway]);
    const registration = { path: `${APP}/devices`, headers: AUTHORIZATION, body: { token: "{token}", user: "u{n}" } };
    const began = performance.now();
    await postVaried(gateway, devices, registration);
    console.log(`register  ${perSecond(devices / secondsSince(began))}`);
    return Object.assign(new GatewaySubject(), { rig, postVaried, gateway, peakHeap, devices, requests });
  }

  single(headers) {
    const request = sendTo({ users: ["u{n}"] }, headers);
    return this.#measure(this.requests, () => this.postVaried(this.gateway, this.requests, request));
  }

  keyed() {
    return this.single({ "idempotency-key": "{unique}" });
  }

  http1() {
    const { rig, gateway, requests } = this;
    const request = sendTo({ tokens: [UNREGISTERED_TOKEN] });
    return this.#measure(requests, () => postRepeatedly(rig, gateway, requests, request, OVER_HTTP1));
  }

  fanout() {
    return this.#measure(this.devices, () => fanOut(this.gateway, TO_ALL, this.devices));
  }

  #measure(pushes, work) {
    return measureCost(this.rig, { gateways: [this.gateway], pushes }, work);
  }
}

/** nghttpx doing the nearest thing to each workload. It knows no users, keys or fan-outs, so those are all one. */
class RelaySubject {
  static async start({ rig, postVaried, requests }) {
    return Object.assign(new RelaySubject(), { rig, postVaried, requests, relay: await startRelay(rig) });
  }

  single() {
    return this.#measure(() => this.postVaried(this.relay, this.requests, apnsRequest("{token}")));
  }

  keyed() {
    return this.single();
  }

  http1() {
    const { rig, relay, requests } = this;
    return this.#measure(() => postRepeatedly(rig, relay, requests, apnsRequest(UNREGISTERED_TOKEN), OVER_HTTP1));
  }

  fanout() {
    return this.single();
  }

  #measure(work) {
    return measureCost(this.rig, { relay: this.relay, pushes: this.requests }, work);
  }
}

/** The two take turns, so that the machine's noise falls on both alike. The figure is the median of their ratios. */
async function compare({ subject, baseline, baselineName, rounds }, workload) {
  const theirs = [];
  const ours = [];
  while (ours.length < rounds) {
    theirs.push(await baseline[workload]());
    ours.push(await subject[workload]());
  }
  const ratio = round(median(ours.map(({ microseconds }, index) => microseconds / theirs[index].microseconds)), 2);
  const columns = [formatCost(medianCost(ours)), `${baselineName} ${formatCost(medianCost(theirs))}`];
  console.log(`${workload.padEnd(9)} ${columns.join(" | ")} | CPU ratio ${ratio}`);
  return { [workload]: ratio };
}

const medianCost = (costs) => ({
  rate: median(costs.map(({ rate }) => rate)),
  microseconds: median(costs.map(({ microseconds }) => microseconds)),
});

async function overtake({ subject: { gateway, devices } }) {
  const waits = [];
  await fanOut(gateway, TO_ALL, devices, async () => {
    for (let sent = 0; sent < 5; sent++) waits.push(await timeSend(gateway, { to: { users: ["u1"] }, ...CONTENT }));
  });
  const p95 = round(percentile(waits, 95), 1);
  console.log(`overtake  median ${median(waits).toFixed(1)} ms, p95 ${p95} ms, of ${waits.length}`);
  return { overtake_p95_ms: p95 };
}

export const cpu = {
  name: "cpu",
  description: `The CPU time for each push, and its ratio to that of nghttpx, a pure relay, in the same run.
nghttpx's own time swings by half on a shared machine, so judge a change with --against.`,
  workloads: {
    single: { summary: "One user a request, scattered over all devices, on HTTP/2.", run: compare },
    keyed: { summary: "The same, each with an Idempotency-Key.", run: compare },
    http1: { summary: "One token a request, on 64 HTTP/1.1 connections.", run: compare },
    fanout: { summary: "One request to all devices.", run: compare },
    overtake: { summary: "The time of single sends, awaited one by one, during a fan-out.", run: overtake },
  },
  options: {
    devices: { summary: "Devices to register.", usual: 1_000_000, tiny: 1000, least: 2 },
    requests: { summary: "Requests in each round.", usual: 150_000, tiny: 1000, least: HTTP1_CONNECTIONS },
    rounds: { summary: "Rounds of each workload.", usual: 3, tiny: 1 },
    delayMs: { summary: "How long the stand-in for APNs takes to answer.", usual: 0, least: 0 },
    against: { summary: "Compares with this other martlet in place of nghttpx.", placeholder: "BINARY" },
  },

  async run(scope, options, workloads) {
    const { against, rounds } = options;
    const earlier = against === undefined ? undefined : findBinary(against);
    const subject = await GatewaySubject.start(scope, MARTLET, options);
    const baseline = earlier ? await GatewaySubject.start(scope, earlier, options) : await RelaySubject.start(subject);
    const bench = { subject, baseline, baselineName: earlier ? "earlier" : "nghttpx", rounds };
    const figures = {};
    for (const name of workloads) Object.assign(figures, await this.workloads[name].run(bench, name));
    return { ...figures, heap_mib: subject.peakHeap() };
  },
};
