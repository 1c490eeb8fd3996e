// Signing in with OpenID Connect: the ways in which providers differ, and all that can go wrong on the way.
import { createHmac } from "node:crypto";
import { test } from "node:test";
import { HOUR, launchWithClock } from "./lib/clock.mjs";
import { Browser, jwt, newKey, now, Provider } from "./lib/oidc.mjs";
import { ANA, launchWithStaff, loginError, STAFF } from "./lib/staff.mjs";
import { assert, range, selfSigned, until, World } from "./lib/world.mjs";

const fromProvider = { crossSite: true };

/** The name and role that `person` gets in a new browser, or the reason why she gets none. */
async function outcome({ gateway, provider }, person, options) {
  const browser = new Browser(gateway, provider);
  const error = loginError(await browser.signIn(person, options));
  const session = await browser.session();
  assert.equal(session === null, error !== null, `a session, and the error ${error}`);
  return error ?? `${session.name} ${session.role}`;
}

test("what an ID token lacks comes from UserInfo, if that is about the same person", async (t) => {
  const site = await launchWithStaff(t);
  assert.equal(await outcome(site, ANA, { thin: true }), `${ANA.email} staff`);
  for (const sub of ["id-2", undefined]) {
    assert.equal(await outcome(site, ANA, { thin: true, userInfo: { sub } }), "unavailable");
  }
  const contradiction = { userInfo: { groups: ["staff"] } };
  assert.equal(await outcome(site, { ...ANA, groups: ["interns"] }, contradiction), "no_role");
  assert.deepEqual([site.provider.scopes, site.provider.violations], [["openid", "email", "profile"], []]);
});

test("UserInfo about somebody else does not let her fall through to a later role", async (t) => {
  const site = await launchWithStaff(t, (world, provider) => {
    const limited = { claim: "team", value: "interns", scopes: ["read"] };
    world.config.oidc = provider.oidc({ limited, staff: STAFF });
  });
  assert.equal(await outcome(site, ANA, { userInfo: { team: "interns" } }), `${ANA.email} limited`);
  assert.equal(await outcome(site, ANA, { userInfo: { team: "interns", sub: "id-2" } }), "unavailable");
});

test("the way back must name the issuer, if the provider has promised that", async (t) => {
  for (const [isPromised, expected] of [[false, null], [true, "invalid"]]) {
    const { gateway, provider } = await launchWithStaff(t, (_, provider) => {
      provider.metadata.authorization_response_iss_parameter_supported = isPromised;
    });
    const browser = new Browser(gateway, provider);
    const wayBack = (await browser.begin(ANA)).replace(/&iss=.*/, "");
    assert.equal(loginError(await browser.visit(wayBack, fromProvider)), expected);
  }
});

test("UserInfo's word that one address is verified does not count for another in the ID token", async (t) => {
  const site = await launchWithStaff(t);
  const userInfo = { email: "private@mail.example", email_verified: true };
  assert.doesNotMatch(await outcome(site, { ...ANA, email_verified: undefined }, { userInfo }), /ana@/);
  for (const email_verified of [false, "false", 1, null]) {
    assert.equal(await outcome(site, { ...ANA, email_verified }), `${ANA.sub} staff`);
  }
});

test("a claim is an exact name, or else a dotted path, and the first role in the file that fits counts", async (t) => {
  const site = await launchWithStaff(t, (world) => {
    world.config.oidc.roles = {
      keycloak: { ...STAFF, claim: "realm_access.roles" },
      auth0: { ...STAFF, claim: "https://shop.example/roles" },
    };
  });
  const [nested, named] = [{ realm_access: { roles: ["x", "staff"] } }, { "https://shop.example/roles": "staff" }];
  for (
    const [claims, expected] of [
      [nested, "id-1 keycloak"],
      [named, "id-1 auth0"],
      [{ ...named, ...nested }, "id-1 keycloak"],
      [{ "realm_access.roles": ["staff"], realm_access: { roles: [] } }, "id-1 keycloak"],
      [{ "realm_access.roles": [], ...nested }, "no_role"],
      [{ realm_access: { roles: ["Staff", "staff ", "staffer"] } }, "no_role"],
      [{ realm_access: "staff" }, "no_role"],
    ]
  ) assert.equal(await outcome(site, { sub: "id-1", ...claims }), expected, JSON.stringify(claims));
});

test("an ID token is signed with RS256 or ES256, by a key of that kind", async (t) => {
  const site = await launchWithStaff(t);
  const [rsa, ec] = site.provider.keys;
  const signed = (key, options, more) =>
    outcome(site, ANA, { idToken: (claims) => jwt({ ...claims, ...more }, key, options) });
  const hmac = (secret) => ({
    header: { alg: "HS256" },
    signature: (bytes) => createHmac("sha256", secret).update(bytes).digest(),
  });
  assert.equal(await signed(ec), `${ANA.email} staff`);
  assert.equal(await signed(rsa, {}, { aud: ["martlet"] }), `${ANA.email} staff`);
  assert.equal(await signed(rsa, {}, { aud: ["martlet", "other"], azp: "martlet" }), `${ANA.email} staff`);
  const bad = {
    "a second audience, and no azp": [rsa, {}, { aud: ["martlet", "other"] }],
    "no signature": [rsa, { header: { alg: "none" }, signature: () => Buffer.alloc(0) }],
    "HS256 with the client's secret": [rsa, hmac(site.world.config.oidc.client_secret)],
    "HS256 with the public key": [rsa, hmac(rsa.publicKey.export({ type: "spki", format: "pem" }))],
    "the other kind's alg": [rsa, { header: { alg: "ES256" } }],
    "a signature of zeros": [ec, { signature: () => Buffer.alloc(64) }],
    "a key that is not published": [newKey("ES256")],
    "no exp": [rsa, {}, { exp: undefined }],
    "an exp that has passed": [rsa, {}, { exp: now() - 120 }],
    "no sub": [rsa, {}, { sub: undefined }],
  };
  for (const [what, how] of Object.entries(bad)) assert.equal(await signed(...how), "invalid", what);
  assert.equal(await outcome(site, ANA, { idToken: () => "garbage" }), "invalid");
});

test("an issuer may end in a slash, and its tokens must then have it too", async (t) => {
  const site = await launchWithStaff(t, undefined, "/");
  assert.equal(await outcome(site, ANA), `${ANA.email} staff`);
  const idToken = (claims) => jwt({ ...claims, iss: site.provider.origin }, site.provider.keys[0]);
  assert.equal(await outcome(site, ANA, { idToken }), "invalid");
});

test("`scope` is what the provider is asked for, and a cookie is Secure only behind https", async (t) => {
  const { gateway, provider } = await launchWithStaff(t, (world) => {
    Object.assign(world.config.oidc, { scope: "openid groups", url: "http://localhost:8080" });
  });
  const { headers } = await new Browser(gateway, provider).visit("/login");
  const query = new URL(headers.location).searchParams;
  assert.deepEqual([query.get("scope"), query.get("redirect_uri")], [
    "openid groups",
    "http://localhost:8080/login/callback",
  ]);
  assert.match(headers["set-cookie"].join(), /^(?!.*Secure).*HttpOnly/i);
});

test("a state works once, even with the same cookies, a new code, or at the same moment", async (t) => {
  const { gateway, provider } = await launchWithStaff(t);
  const ana = new Browser(gateway, provider);
  const { headers: { location } } = await ana.visit("/login");
  const withHerCookies = () => Object.assign(new Browser(gateway, provider), { cookies: new Map(ana.cookies) });
  const comeBack = async () =>
    loginError(await withHerCookies().visit(provider.authorize(location, ANA), fromProvider));
  const errors = await Promise.all(range(5).map(comeBack));
  assert.deepEqual([...errors.sort(), await comeBack()], [...Array(4).fill("expired"), null, "expired"]);
});

test("two tabs sign in at once, and a stale way back does not sign her out", async (t) => {
  const { gateway, provider } = await launchWithStaff(t);
  const ana = new Browser(gateway, provider);
  const tabs = [await ana.begin(ANA), await ana.begin(ANA)];
  for (const wayBack of tabs) assert.equal(loginError(await ana.visit(wayBack, fromProvider)), null);
  assert.equal(loginError(await ana.visit(tabs[0], fromProvider)), "expired");
  assert.equal((await ana.session()).name, ANA.email);
});

test("a sign-in goes on after a crash in its middle", async (t) => {
  const { gateway, provider } = await launchWithStaff(t);
  const ana = new Browser(gateway, provider);
  const wayBack = await ana.begin(ANA);
  await gateway.stop();
  await gateway.start();
  assert.equal(loginError(await ana.visit(wayBack, fromProvider)), null);
  assert.equal((await ana.session()).name, ANA.email);
});

test("a sign-in that took hours has expired", async (t) => {
  let provider;
  const { gateway, shift } = await launchWithClock(t, async (world) => {
    provider = await Provider.start(t, world);
    world.config.oidc = provider.oidc({ staff: STAFF });
  });
  const ana = new Browser(gateway, provider);
  const wayBack = await ana.begin(ANA);
  shift(2 * HOUR);
  assert.equal(loginError(await ana.visit(wayBack, fromProvider)), "expired");
});

test("the console is told of another browser, a refusal and an outage", async (t) => {
  const { gateway, provider } = await launchWithStaff(t);
  const [ana, other] = range(2).map(() => new Browser(gateway, provider));
  const error = async (browser, route) => loginError(await browser.visit(route, fromProvider));
  await other.begin(ANA);
  assert.equal(await error(other, await ana.begin(ANA)), "expired");
  assert.equal(await error(ana, "/login/callback"), "expired");
  assert.equal(await error(ana, (await ana.begin(ANA)).replace(/code=[^&]+/, "error=access_denied")), "denied");
  const wayBack = await ana.begin(ANA);
  provider.down = true;
  assert.equal(await error(ana, wayBack), "unavailable");
  assert.deepEqual([await ana.session(), await other.session()], [null, null]);
  await until("the cause in the log", () => /access_denied[^]*503/.test(gateway.output));
});

test("a provider that was down at the start is used once it is up", async (t) => {
  const site = await launchWithStaff(t, (_, provider) => provider.down = true);
  const visit = () => new Browser(site.gateway, site.provider).visit("/login");
  assert.equal(loginError(await visit()), "unavailable");
  site.provider.down = false;
  await until("the provider to be asked again", async () => !(await visit()).headers.location.includes("login_error"));
  assert.equal(await outcome(site, ANA), `${ANA.email} staff`);
});

test("a provider whose certificate is not trusted is not used", async (t) => {
  const { gateway, provider } = await launchWithStaff(t, (world) => {
    world.config.oidc.ca_file = selfSigned(world.dir, "other").certFile;
  });
  assert.equal(loginError(await new Browser(gateway, provider).visit("/login")), "unavailable");
});

test("the log has no secret, code, token or cookie", async (t) => {
  const { world, gateway, provider } = await launchWithStaff(t, (world) => world.config.log = { level: "debug" });
  const secrets = [world.config.oidc.client_secret, encodeURIComponent(world.config.oidc.client_secret)];
  for (const wrong of [{}, { aud: "other" }, { groups: [] }]) {
    const idToken = (claims) => {
      const token = jwt({ ...claims, ...wrong }, provider.keys[0]);
      secrets.push(...token.split(".").slice(1));
      return token;
    };
    const ana = new Browser(gateway, provider);
    const cookies = () => [...ana.cookies.values()].map((line) => /=([^;]+)/.exec(line)[1]);
    const wayBack = await ana.begin(ANA, { idToken });
    secrets.push(/code=4%2F([^&]+)/.exec(wayBack)[1], ...cookies());
    await ana.visit(wayBack, fromProvider);
    secrets.push(...cookies());
    await ana.visit("/v1/key");
    await gateway.expect(204, "POST", "/logout", undefined, ana.console);
  }
  await gateway.stop("SIGTERM");
  assert.match(gateway.output, /aud/);
  assert.deepEqual(secrets.filter((secret) => gateway.output.includes(secret)), []);
});

test("settings that cannot work, or that would allow too much, are refused by name", async (t) => {
  const world = await World.create(t);
  const provider = await Provider.start(t, world);
  const check = (settings) => {
    world.config.oidc = provider.oidc({ staff: STAFF }, settings);
    return world.check();
  };
  const role = (fields) => ({ roles: { staff: { ...STAFF, ...fields } } });
  assert.equal(check({ issuer: "http://127.0.0.1:1", url: "http://localhost:8080", session: "1s" }).status, 0);
  for (
    const [name, settings] of [
      ["issuer", { issuer: "http://login.invalid" }],
      ["issuer", { issuer: "http://localhost.invalid" }],
      ["issuer", { issuer: undefined }],
      ["client_id", { client_id: undefined }],
      ["url", { url: undefined }],
      ["url", { url: "push.invalid" }],
      ["session", { session: "500ms" }],
      ["ca_file", { ca_file: `${world.dir}/missing.crt` }],
      ["scopes", { scopes: "openid" }],
      ["claim", role({ claim: undefined })],
      ["value", role({ value: undefined })],
      ["scopes", role({ scopes: ["everything"] })],
      ["apps", role({ apps: ["missing"] })],
      ["purposes", role({ purposes: ["offers"] })],
      ["purposes", role({ scopes: ["send"], purposes: [] })],
    ]
  ) {
    const { status, stdout, stderr } = check(settings);
    assert.equal(status, 2, JSON.stringify(settings));
    assert.match(stdout + stderr, new RegExp(name));
  }
});
