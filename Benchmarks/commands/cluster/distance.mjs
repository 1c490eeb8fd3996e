// How much of its rate a fan-out keeps when the database is across a network, and how two nodes share it.
import { fanOut, measureCost } from "../../lib/cost.mjs";
import { distantDatabase } from "../../lib/distant-database.mjs";
import { perSecond, round } from "../../lib/figures.mjs";
import { CONTENT, importNumberedUsers } from "../../lib/installation.mjs";
import { settle } from "../../lib/postgres.mjs";

/** How many accepted pushes this process has logged. A node logs the outcomes of the pushes that it sent. */
async function pushesSentBy(gateway) {
  const { status, text } = await gateway.call("GET", "/metrics");
  if (status !== 200) throw new Error(`GET /metrics was answered ${status}: ${text}`);
  const samples = text.matchAll(/^martlet_deliveries_total\{.*status="accepted".*\} (\S+)$/gm);
  return [...samples].reduce((sum, [, count]) => sum + Number(count), 0);
}

/** Sends to all devices on two new nodes. The first of them gets the request. */
async function measureFanOut(rig, devices, label) {
  await settle(rig);
  const gateways = await rig.startGateways(2);
  const send = () => fanOut(gateways[0], { to: { all: true }, ...CONTENT }, devices);
  const { rate } = await measureCost(rig, { gateways, pushes: devices }, send);
  const shares = await Promise.all(gateways.map(pushesSentBy));
  await Promise.all(gateways.map((gateway) => gateway.stop("SIGTERM")));
  console.log(`${label.padEnd(12)} ${perSecond(rate)} | the nodes sent ${shares.join(" and ")}`);
  return { rate, shares };
}

export async function distance(rig, { devices, roundTripMs }) {
  const importer = await rig.startGateway();
  await importNumberedUsers(rig, importer, devices);
  await importer.stop("SIGTERM");

  const near = await measureFanOut(rig, devices, "on loopback");
  const { config } = rig.world;
  config.database = await distantDatabase(rig.scope, config.database, roundTripMs);
  const far = await measureFanOut(rig, devices, `${roundTripMs} ms away`);

  const ratio = round(far.rate / near.rate, 2);
  console.log(`ratio ${ratio}`);
  return {
    loopback_rate: Math.round(near.rate),
    distant_rate: Math.round(far.rate),
    ratio,
    loopback_pushes_by_node: near.shares,
    distant_pushes_by_node: far.shares,
  };
}
