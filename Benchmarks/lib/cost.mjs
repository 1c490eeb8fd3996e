// Measures what a number of pushes cost, from the first request until nothing is left to do.
import { until } from "../../Tests/Acceptance/lib/world.mjs";
import { assertRunning } from "./programs.mjs";
import { cpuSeconds } from "./usage.mjs";

/** Polling costs the gateway a little CPU time, which is counted, so it is kept slow. */
export const poll = (what, check) => until(what, check, 600, 50);

/**
 * Runs `work`, which makes `gateways` or a `relay` send `pushes` pushes. The measurement ends when all have reached
 * the sink and the gateways' queue is empty. Returns the `operations` a second, and the CPU microseconds for each.
 */
export async function measureCost(rig, { gateways, relay, pushes, operations = pushes }, work) {
  const servers = gateways ?? [relay];
  const goal = await rig.pushesArrived() + pushes;
  const cpuBefore = cpuSeconds(servers);
  const began = performance.now();

  await work();
  await waitForPushes(rig, { gateways, relay }, goal);

  const microseconds = (cpuSeconds(servers) - cpuBefore) * 1e6 / operations;
  const rate = operations / secondsSince(began);
  await assertNoRepeats(rig, goal);
  return { rate, microseconds };
}

/** Submits a `Job`, and waits until all its pushes have reached the sink and the gateway's queue is empty. */
export async function complete(rig, gateway, { submit, pushes }) {
  const goal = await rig.pushesArrived() + pushes;
  await submit();
  await waitForPushes(rig, { gateways: [gateway] }, goal);
  await assertNoRepeats(rig, goal);
}

/** Waits until the sink has had `goal` pushes since it started, and the gateways' queue is empty. */
export async function waitForPushes(rig, { gateways, relay }, goal) {
  await poll(`push number ${goal} to arrive`, async () => {
    for (const server of gateways ?? [relay]) assertRunning(server.process);
    return await rig.pushesArrived() >= goal;
  });
  if (gateways) await poll("the queue to empty", () => isQueueEmpty(gateways[0]));
}

/** Throws if the sink has had more than `goal` pushes since it started. */
export async function assertNoRepeats(rig, goal) {
  const repeats = await rig.pushesArrived() - goal;
  if (repeats) throw new Error(`${repeats} pushes were sent twice.`);
}

async function isQueueEmpty(gateway) {
  const { items } = await gateway.get("deliveries?status=queued&limit=1");
  return items.length === 0;
}

/** Sends a notification, and waits until all its `recipients` are accepted. It calls `meanwhile` before each poll. */
export async function fanOut(gateway, notification, recipients, meanwhile = () => {}) {
  const { id } = await gateway.enqueue(notification);
  const { counts } = await poll("the fan-out", async () => {
    await meanwhile();
    const progress = await gateway.get(`notifications/${id}`);
    return progress.status === "done" && progress;
  });
  if (counts.accepted !== recipients) throw new Error(`The fan-out ended with ${JSON.stringify(counts)}.`);
}

/** `began` is an earlier `performance.now()`. */
export const secondsSince = (began) => (performance.now() - began) / 1000;
