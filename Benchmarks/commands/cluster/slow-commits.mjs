// Shows whether nodes commit side by side. When commits are slow, callers wait for them and not for a core, so three
// nodes get three times as much done as one unless something is serial.
import http from "node:http";
import { range } from "../../../Tests/Acceptance/lib/world.mjs";
import { timeRequest } from "../../lib/callers.mjs";
import { assertNoRepeats, secondsSince, waitForPushes } from "../../lib/cost.mjs";
import { perSecond, round } from "../../lib/figures.mjs";
import { CONTENT, importNumberedUsers, scatteredToken } from "../../lib/installation.mjs";
import { administer, query } from "../../lib/postgres.mjs";

const DEVICES = 5000;
const NODES = 3;
const CALLERS_PER_NODE = [1, 8];

/** `body` makes the n-th request of a run, and `pushes` is how many pushes each request leads to. */
const KINDS = {
  sends: { route: "notifications", pushes: 1, body: (n) => ({ to: { users: [`u${n % DEVICES}`] }, ...CONTENT }) },
  registrations: {
    route: "devices",
    pushes: 0,
    body: (n) => ({ token: scatteredToken(DEVICES + n), user: `u${DEVICES + n}` }),
  },
};

/** The settings hold for the sessions that start afterwards. */
async function slowDownCommits(rig, milliseconds) {
  if (await query(rig, "SHOW fsync") !== "on") throw new Error("PostgreSQL ignores commit_delay while fsync is off.");
  const alter = `ALTER DATABASE ${rig.world.postgresName} SET`;
  await administer(rig, `${alter} commit_delay = ${milliseconds * 1000}`, `${alter} commit_siblings = 0`);
}

/** Has every caller make one request after another for `milliseconds`, and returns how many were answered a second. */
async function call(bench, { route, pushes, body }, callersPerNode, milliseconds) {
  const { rig, gateways, agent } = bench;
  const arrivedBefore = await rig.pushesArrived();
  const began = performance.now();
  let answered = 0;
  const keepCalling = async (gateway) => {
    do {
      await timeRequest(gateway, route, { body: body(bench.requestsMade++), agent });
      answered++;
    } while (performance.now() - began < milliseconds);
  };
  await Promise.all(gateways.flatMap((gateway) => range(callersPerNode).map(() => keepCalling(gateway))));
  const rate = answered / secondsSince(began);

  const goal = arrivedBefore + answered * pushes;
  await waitForPushes(rig, { gateways }, goal);
  await assertNoRepeats(rig, goal);
  return rate;
}

/** Returns the rate of each kind of request at each number of callers, on the nodes that are running. */
async function measureRates(bench, measureMs) {
  const rates = {};
  for (const [name, kind] of Object.entries(KINDS)) {
    // This opens the connections and prepares the statements.
    await call(bench, kind, Math.max(...CALLERS_PER_NODE), measureMs / 10);
    for (const callers of CALLERS_PER_NODE) rates[`${name}_${callers}`] = await call(bench, kind, callers, measureMs);
  }
  return rates;
}

export async function slowCommits(rig, { commitMs, measureMs }) {
  await slowDownCommits(rig, commitMs);
  const gateways = await rig.startGateways(1);
  await importNumberedUsers(rig, gateways[0], DEVICES);
  const agent = new http.Agent({ keepAlive: true });
  rig.scope.after(() => agent.destroy());

  const bench = { rig, gateways, agent, requestsMade: 0 };
  const alone = await measureRates(bench, measureMs);
  gateways.push(...await rig.startGateways(NODES - 1));
  const together = await measureRates(bench, measureMs);

  const figures = {};
  for (const name of Object.keys(alone)) {
    const ratio = round(together[name] / alone[name], 2);
    figures[name] = { one_node_rate: Math.round(alone[name]), three_nodes_rate: Math.round(together[name]), ratio };
    const label = `${name.replace("_", ", ")} at a time on each node`.padEnd(40);
    console.log(`${label} one node ${perSecond(alone[name])} | three ${perSecond(together[name])} | ratio ${ratio}`);
  }
  return figures;
}
