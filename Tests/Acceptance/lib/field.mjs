// A gateway with every provider, for the suites about what others' services and tables do.
import { addFCM } from "./fcm.mjs";
import { addWebPush, PushService } from "./webpush.mjs";
import { freePort, launch } from "./world.mjs";

export const u1 = { to: { users: ["u1"] } };
export const csv = (...rows) =>
  rows.map((row) => `${row.map((cell) => (/[",\n]/.test(`${cell}`) ? `"${cell.replaceAll('"', '""')}"` : cell))}\n`)
    .join("");
export const said = ({ stdout, stderr }) => stdout + stderr;

/** A gateway with all three providers. `browser` is u1's subscription, unless `subscribed` is false. */
export async function launchAll(t, { prepare = () => {}, subscribed = true } = {}) {
  let vapid, fcm;
  const launched = await launch(t, async (world) => {
    [vapid, fcm] = [addWebPush(world), await addFCM(t, world)];
    await prepare(world.config.apps.shop, world);
  });
  const { gateway, world } = launched;
  const service = await PushService.start(t, world.tls, vapid.publicKey);
  const browser = subscribed &&
    await gateway.register({ provider: "webpush", subscription: service.subscribe(), user: "u1" });
  const sendOne = async (fields) => (await gateway.send({ ...u1, body: "Hi", ...fields })).deliveries[0];
  return {
    ...launched,
    fcm,
    service,
    browser,
    sendOne,
    load: (text, route = "devices/import") => gateway.call("POST", route, text),
  };
}

export async function launchGorush(t) {
  const port = await freePort();
  const launched = await launchAll(t, {
    subscribed: false,
    prepare: (app) => {
      app.gorush = { listen: `127.0.0.1:${port}`, api_key: "admin", sync: true };
    },
  });
  const push = async (...notifications) =>
    (await fetch(`http://127.0.0.1:${port}/api/push`, { method: "POST", body: JSON.stringify({ notifications }) }))
      .json();
  return { ...launched, push };
}
