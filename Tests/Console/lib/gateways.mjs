// The gateways that the console is tested on, as `launch` takes them.
import { simulatedWorld } from "../../Acceptance/lib/simulator.mjs";
import { freePort, Gateway, World } from "../../Acceptance/lib/world.mjs";

/** The secret of the API key with this name. */
export const keyOf = (name) => `${name}-key-0123456789`;

/** `martlet dev`, whose app is demo. */
export async function dev(t) {
  const [world, port] = [await World.create(t), await freePort()];
  const args = ["dev", "--listen", `127.0.0.1:${port}`, "--data", world.dir];
  return world.adopt(new Gateway(args, port, { key: "dev", app: "demo" }));
}

/** `martlet serve` and a simulator, with more API `keys`, settings for the `app` shop, and `otherApps` by name. */
export const serve = ({ keys = {}, app = {}, otherApps = [] }) => async (t) => {
  const { world, simulator } = await simulatedWorld(t);
  for (const [name, settings] of Object.entries(keys)) world.config.api_keys[name] = { key: keyOf(name), ...settings };
  for (const name of otherApps) world.config.apps[name] = { apns: simulator.apns };
  Object.assign(world.config.apps.shop, app);
  return world.start();
};
