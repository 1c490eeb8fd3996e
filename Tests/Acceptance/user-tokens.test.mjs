// The tokens that an app's users have from their own provider, in place of the backend's.
import { createHmac } from "node:crypto";
import { test } from "node:test";
import { newKey, now, Provider } from "./lib/oidc.mjs";
import { secret } from "./lib/shop.mjs";
import { assert, CLIENT_KEY, freePort, Gateway, launch, token, until, userToken, World } from "./lib/world.mjs";

/** `userOf` registers a new device with a token, and gives its user, or the code of the refusal. */
async function launchWithTokens(t, settings) {
  let provider;
  const { gateway } = await launch(t, async (world) => {
    provider = await Provider.start(t, world);
    world.config.apps.shop.user_tokens = provider.userTokens(settings);
    delete world.config.apps.shop.user_token_secret;
  });
  const call = (status, route, body) => gateway.expect(status, "POST", route, body, { key: CLIENT_KEY });
  let devices = 0;
  const userOf = async (user_token) => {
    const n = ++devices;
    const { code } = await call([201, 403], "devices", { token: token(n), installation: secret(`${n}`), user_token });
    return code ?? (await gateway.device(token(n))).user;
  };
  return { gateway, provider, call, userOf };
}

test("`claim` names the user, and a token without it names nobody", async (t) => {
  const { provider, userOf } = await launchWithTokens(t, { claim: "https://shop.example/customer" });
  const withCustomer = (id) => userOf(provider.userToken({ sub: "auth0|1", "https://shop.example/customer": id }));
  assert.equal(await withCustomer("c-7"), "c-7");
  for (const id of [undefined, null, "", ["a", "b"], "x".repeat(300)]) {
    assert.equal(await withCustomer(id), "invalid_user_token", JSON.stringify(id));
  }
});

test("an address names the user only if it is verified", async (t) => {
  const { provider, userOf } = await launchWithTokens(t, { claim: "email" });
  const verified = (email_verified) =>
    userOf(provider.userToken({ sub: "1", email: "zoe@mail.example", email_verified }));
  assert.equal(await verified(true), "zoe@mail.example");
  for (const value of [false, "false", undefined]) assert.equal(await verified(value), "invalid_user_token");
});

test("a token needs an exp, with a minute's leeway, and the provider's signature", async (t) => {
  const { provider, userOf } = await launchWithTokens(t);
  const [rsa] = provider.keys;
  const zoe = (claims, options) => provider.userToken({ sub: "zoe", ...claims }, rsa, options);
  const pem = rsa.publicKey.export({ type: "spki", format: "pem" });
  const hmac = (bytes) => createHmac("sha256", pem).update(bytes).digest();
  assert.equal(await userOf(zoe({ exp: now() - 5 })), "zoe");
  const bad = {
    "no exp": zoe({ exp: undefined }),
    "no aud": zoe({ aud: undefined }),
    "other audiences": zoe({ aud: ["other", "shops"] }),
    "no signature": zoe({}, { header: { alg: "none" }, signature: () => Buffer.alloc(0) }),
    "HS256 with the public key": zoe({}, { header: { alg: "HS256" }, signature: hmac }),
    "HS256 with an empty secret": userToken({ sub: "zoe" }, { secret: "" }),
  };
  for (const [what, each] of Object.entries(bad)) assert.equal(await userOf(each), "invalid_user_token", what);
  assert.equal(provider.keyFetches, 1);
});

test("her token opens her inbox, and nobody else's", async (t) => {
  const { gateway, provider, call } = await launchWithTokens(t);
  const send = async (user) => (await gateway.send({ to: { users: [user] }, body: "Hi", inbox: true })).id;
  const [first, second, his] = [await send("zoe"), await send("zoe"), await send("ivo")];
  const user_token = provider.userToken({ sub: "zoe" });
  assert.deepEqual((await call(200, "inbox", { user_token })).items.map(({ id }) => id), [second, first]);
  assert.deepEqual(await call(200, "inbox/read", { user_token, ids: [first, his] }), { unread: 1 });
  assert.deepEqual(await call(200, "inbox/delete", { user_token, ids: [second, his] }), { unread: 0 });
  await call(200, "withdrawals", { user_token, ids: [first] });
  assert.equal((await gateway.get("users/ivo/inbox")).unread, 1);

  const expired = provider.userToken({ sub: "zoe", exp: now() - 120 });
  for (const route of ["inbox", "inbox/read", "inbox/delete", "withdrawals"]) {
    const body = { user_token: expired, ...(route !== "inbox" && { ids: [first] }) };
    assert.equal((await call(403, route, body)).code, "invalid_user_token");
  }
});

test("a withdrawn key stops working after an hour, and a new one under an old id works at once", async (t) => {
  const [world, port] = [await World.create(t), await freePort()];
  const provider = await Provider.start(t, world);
  const settings = { apps: { shop: { client_key: CLIENT_KEY, user_tokens: provider.userTokens() } } };
  const args = ["dev", "--listen", `127.0.0.1:${port}`, "--config", world.write("dev.yaml", JSON.stringify(settings))];
  const gateway = await world.adopt(new Gateway([...args, "--data", world.dir], port, { key: "dev" }));
  let user_token = provider.userToken({ sub: "zoe", exp: now() + 86_400 });
  const status = async () => (await gateway.call("POST", "inbox", { user_token }, { key: CLIENT_KEY })).status;
  assert.equal(await status(), 200);
  provider.keys.shift();
  await gateway.expect(200, "POST", "/simulator/clock", { seconds: 3000 });
  assert.equal(await status(), 200);
  await gateway.expect(200, "POST", "/simulator/clock", { seconds: 700 });
  await until("the keys to be fetched", async () => await status() === 403);

  provider.keys[0] = { ...newKey("ES256"), kid: provider.keys[0].kid };
  user_token = provider.userToken({ sub: "zoe", exp: now() + 86_400 });
  await gateway.expect(200, "POST", "/simulator/clock", { seconds: 11 });
  assert.equal(await status(), 200);
});

test("the keys' address needs https, except on loopback", async (t) => {
  const world = await World.create(t);
  const check = (jwks_url) => {
    world.config.apps.shop.user_tokens = { jwks_url, issuer: "https://login.invalid", audience: "shop" };
    return world.check().status;
  };
  const addresses = [
    "http://127.0.0.1:1/keys",
    "http://login.invalid/keys",
    "http://127.0.0.1.invalid/keys",
    undefined,
  ];
  assert.deepEqual(addresses.map(check), [0, 2, 2, 2]);
});
