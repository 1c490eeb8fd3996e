// An app whose phones register by themselves.
import { CLIENT_KEY, launch, token, userToken } from "./world.mjs";

export const as = (id) => ({ user_token: userToken({ sub: id }) });
export const secret = (name) => name.padEnd(32, "-");
export const shop = (world) =>
  Object.assign(world.config.apps.shop, { client_topics: ["news*"], purposes: { offers: {}, tips: { opt_in: true } } });

/** The client routes as one installation calls them. */
export function app(gateway, name) {
  const call = (route, body) =>
    gateway.call("POST", route, { installation: secret(name), ...body }, { key: CLIENT_KEY });
  const register = (n, fields) => call("devices", { token: token(n), ...fields });
  return {
    call,
    register,
    signOut: (fields) => call("devices/sign_out", fields),
    choose: (preferences) => call("preferences", { preferences }),
  };
}

/**
 * Like `launch`, with three installations.
 * `reached` sends each notification, and gives for each the numbers of the tokens at which it arrives, as in "1,2".
 */
export async function launchShop(t, prepare = () => {}) {
  const { world, gateway, apns } = await launch(t, (w) => {
    shop(w);
    return prepare(w);
  });
  const reached = async (notification, ...more) => {
    const before = apns.requests.length;
    await gateway.send({ body: "Your code is 123456", ...notification });
    return [
      apns.requests.slice(before).map((r) => parseInt(r.token.slice(-8), 16)).sort().join(),
      ...(more.length ? await reached(...more) : []),
    ];
  };
  const importing = (query, ...lines) => gateway.expect(200, "POST", `devices/import${query}`, `${lines.join("\n")}\n`);
  return {
    world,
    gateway,
    apns,
    reached,
    importing,
    phone: app(gateway, "phone"),
    other: app(gateway, "other"),
    mallory: app(gateway, "mallory"),
  };
}
