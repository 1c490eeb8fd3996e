// What each push costs PostgreSQL in CPU time and in bytes, beside the gateway's own CPU time.
import { APP, AUTHORIZATION, makeVariedCaller } from "../../lib/callers.mjs";
import { fanOut, measureCost } from "../../lib/cost.mjs";
import { formatCost, round } from "../../lib/figures.mjs";
import { watchGrowth } from "../../lib/growth.mjs";
import { CONTENT, importNumberedUsers } from "../../lib/installation.mjs";
import { settle, watchServerCPU } from "../../lib/postgres.mjs";

/**
 * The server puts off some of the work that a push causes. So a vacuum and a checkpoint follow, whose CPU time is a
 * figure of its own, and the growth is measured after them.
 */
async function measure({ rig, gateway, serverSeconds }, name, pushes, work) {
  const growth = await watchGrowth(rig, name, pushes);
  const atStart = serverSeconds();
  const cost = await measureCost(rig, { gateways: [gateway], pushes }, work);
  const atEnd = serverSeconds();
  await settle(rig);
  const database = round((atEnd - atStart) * 1e6 / pushes, 1);
  const vacuum = round((serverSeconds() - atEnd) * 1e6 / pushes, 1);

  const databaseCost = `PostgreSQL ${database} µs, and ${vacuum} µs for a vacuum and a checkpoint`;
  console.log(`${name.padEnd(16)} ${formatCost(cost)} in the gateway | ${databaseCost}`);
  return {
    [`${name}_rate`]: Math.round(cost.rate),
    [`${name}_gateway_us`]: round(cost.microseconds, 1),
    [`${name}_database_us`]: database,
    [`${name}_vacuum_us`]: vacuum,
    ...await growth(),
  };
}

export async function databaseCPU(rig, { devices, requests }) {
  const postVaried = await makeVariedCaller(rig, devices);
  const gateway = await rig.startGateway();
  const bench = { rig, gateway, serverSeconds: await watchServerCPU(rig) };

  await settle(rig);
  const deviceGrowth = await watchGrowth(rig, "device", devices);
  await importNumberedUsers(rig, gateway, devices);
  await settle(rig);

  const toAll = { to: { all: true }, ...CONTENT };
  const single = {
    path: `${APP}/notifications`,
    headers: AUTHORIZATION,
    body: { to: { users: ["u{n}"] }, ...CONTENT },
  };
  return {
    ...await deviceGrowth(),
    ...await measure(bench, "fanout_delivery", devices, () => fanOut(gateway, toAll, devices)),
    ...await measure(bench, "single_send", requests, () => postVaried(gateway, requests, single)),
  };
}
