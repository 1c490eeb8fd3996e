// The basic workloads, which one command times and others count.
import { range } from "../../Tests/Acceptance/lib/world.mjs";
import { APP, AUTHORIZATION, HTTP1_CONNECTIONS, makeVariedCaller, postRepeatedly } from "./callers.mjs";
import { scatteredToken } from "./installation.mjs";

export const ALERT = {
  title: "Your order has shipped",
  body: "It is on its way and should reach you on Thursday between nine and noon.",
};
export const CONTENT = { ...ALERT, badge: 3, sound: "default", data: { order: 48151623 } };
export const TO_ALL = { to: { all: true }, ...CONTENT };
export const UNREGISTERED_TOKEN = "a1".repeat(32);

/** The longest list that the API takes. */
const TOKENS_PER_LIST = 10_000;
const REGISTRATION = { path: `${APP}/devices`, headers: AUTHORIZATION, body: { token: "{token}", user: "u{n}" } };

/** With this many requests at once, commits are so large that their number hardly shows in a count for each push. */
const COUNTING_CONNECTIONS = 500;

/** The options of the commands that count, which need far less work than timing does. */
export const COUNTING_OPTIONS = {
  devices: { summary: "Devices to register.", usual: 10_000, tiny: 500, least: 2 },
  requests: {
    summary: "Requests, or listed tokens, in each round.",
    usual: 10_000,
    tiny: COUNTING_CONNECTIONS,
    least: COUNTING_CONNECTIONS,
  },
};

const SUMMARIES = {
  single: "One user a request, scattered over all devices, on HTTP/2.",
  keyed: "The same, each with an Idempotency-Key.",
  http1: "One token a request, on many HTTP/1.1 connections.",
  fanout: "One request to all devices.",
  tokens: "Requests that each list 10,000 unregistered tokens.",
  reregister: "Registrations that change nothing. The figure is for each registration.",
};

/** The workloads as a command lists them, each with the same further `fields`. */
export const describeWorkloads = (fields = {}) =>
  Object.fromEntries(Object.entries(SUMMARIES).map(([name, summary]) => [name, { summary, ...fields }]));

/** A request that sends the content to an audience. */
const sendTo = (to, headers = {}) => ({
  path: `${APP}/notifications`,
  headers: { ...AUTHORIZATION, ...headers },
  body: { to, ...CONTENT },
});

/**
 * @typedef {object} Job One round of a workload.
 * @property {() => Promise<unknown>} submit Makes the requests. Their pushes may still be queued when it returns.
 * @property {number} pushes How many pushes the requests cause.
 * @property {number} operations What the cost is divided by: the pushes, or the requests if they cause none.
 */

const sending = (pushes, submit) => ({ submit, pushes, operations: pushes });

/** Each workload's method returns a `Job` for one gateway. */
export class Workloads {
  #tokensListed = 0;

  static async create(rig, gateway, { devices, requests, connections = HTTP1_CONNECTIONS }) {
    const postVaried = await makeVariedCaller(rig, devices);
    return Object.assign(new Workloads(), { rig, gateway, postVaried, devices, requests, connections });
  }

  /** Makes them in the shape that gives the steadiest counts, with the devices registered. */
  static async forCounting(rig, gateway, { devices, requests }) {
    const workloads = await Workloads.create(rig, gateway, { devices, requests, connections: COUNTING_CONNECTIONS });
    await workloads.registerDevices();
    return workloads;
  }

  /** Registers one device for each of the users u0, u1 and so on. The workloads need them. */
  registerDevices() {
    return this.postVaried(this.gateway, this.devices, REGISTRATION);
  }

  single(headers) {
    const request = sendTo({ users: ["u{n}"] }, headers);
    return sending(this.requests, () => this.postVaried(this.gateway, this.requests, request));
  }

  keyed() {
    return this.single({ "idempotency-key": "{unique}" });
  }

  http1() {
    const { rig, gateway, requests, connections } = this;
    const request = sendTo({ tokens: [UNREGISTERED_TOKEN] });
    return sending(requests, () => postRepeatedly(rig, gateway, requests, request, ["--h1", `-c${connections}`]));
  }

  fanout() {
    return sending(this.devices, () => this.gateway.enqueue(TO_ALL));
  }

  /** It has about as many pushes as the other workloads have requests, and never lists a token twice. */
  tokens() {
    const length = Math.min(TOKENS_PER_LIST, this.requests);
    const lists = range(Math.round(this.requests / length)).map(() => this.#newTokens(length));
    return sending(lists.length * length, async () => {
      for (const tokens of lists) await this.gateway.enqueue({ to: { tokens }, ...CONTENT });
    });
  }

  reregister() {
    const submit = () => this.postVaried(this.gateway, this.requests, REGISTRATION);
    return { submit, pushes: 0, operations: this.requests };
  }

  #newTokens(count) {
    const first = this.#tokensListed + 1;
    this.#tokensListed += count;
    return range(count, first).map(scatteredToken);
  }
}
