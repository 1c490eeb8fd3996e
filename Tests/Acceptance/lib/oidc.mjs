// A strict stand-in for an OpenID provider, written from OpenID Connect Core and Discovery, RFC 6749 and RFC 7636,
// and a browser that signs in through it.
import { createHash, generateKeyPairSync, randomUUID, sign } from "node:crypto";
import { once } from "node:events";
import http2 from "node:http2";
import { text } from "node:stream/consumers";
import { assert } from "./world.mjs";

/** Where staff reach the gateway, as through a proxy. Nothing calls it. */
export const PUBLIC_URL = "https://push.localhost";
const CLIENT_ID = "martlet";
const CLIENT_SECRET = "made-up~secret:with+signs/0123456789";

export const now = () => Math.floor(Date.now() / 1000);

export function newKey(alg) {
  const pair = alg === "ES256"
    ? generateKeyPairSync("ec", { namedCurve: "P-256" })
    : generateKeyPairSync("rsa", { modulusLength: 2048 });
  return { alg, kid: randomUUID(), ...pair };
}

/** A JWT. `header` adds to its header, and `signature(bytes)` signs in place of the key. */
export function jwt(claims, key, { header, signature } = {}) {
  const signed = [{ alg: key.alg, kid: key.kid, typ: "JWT", ...header }, claims].map((part) =>
    Buffer.from(JSON.stringify(part)).toString("base64url")
  ).join(".");
  signature ??= (bytes) => sign("sha256", bytes, { key: key.privateKey, dsaEncoding: "ieee-p1363" });
  return `${signed}.${signature(Buffer.from(signed)).toString("base64url")}`;
}

export class Provider {
  /** The keys that it publishes. The first signs. */
  keys = [newKey("RS256"), newKey("ES256")];
  keyFetches = 0;
  /** More fields for its discovery document. */
  metadata = {};
  /** While true, every answer is 503. */
  down = false;
  /** What a strict provider would have refused. */
  violations = [];
  #codes = new Map();
  #accessTokens = new Map();

  /** `path` ends the issuer: Keycloak's has a realm, and Auth0's is a slash. */
  static async start(t, world, path = "/realms/staff") {
    const provider = new Provider();
    const server = http2.createSecureServer({ ...world.tls, allowHTTP1: true }, async (request, response) => {
      const [status, body] = provider.#route(request, await text(request).catch(() => ""));
      response.writeHead(status, { "content-type": "application/json" }).end(JSON.stringify(body));
    }).listen(0, "127.0.0.1");
    const sockets = [];
    server.on("connection", (socket) => sockets.push(socket));
    t.after(() => {
      server.close();
      sockets.forEach((socket) => socket.destroy());
    });
    await once(server, "listening");
    const origin = `https://localhost:${server.address().port}`;
    return Object.assign(provider, { origin, issuer: origin + path, caFile: world.tls.certFile });
  }

  /** The settings `oidc`. */
  oidc(roles, more) {
    return {
      issuer: this.issuer,
      client_id: CLIENT_ID,
      client_secret: CLIENT_SECRET,
      url: PUBLIC_URL,
      ca_file: this.caFile,
      roles,
      ...more,
    };
  }

  /** An app's settings `user_tokens`. */
  userTokens(more) {
    return { jwks_url: `${this.origin}/keys`, issuer: this.issuer, audience: "shop", ca_file: this.caFile, ...more };
  }

  /** A token of an app's user. Like Firebase's, Supabase's and Auth0's, it has no `nbf`. */
  userToken(claims, key = this.keys[0], options) {
    return jwt({ iss: this.issuer, aud: "shop", iat: now(), exp: now() + 600, ...claims }, key, options);
  }

  /**
   * Signs `person`, a set of claims, in at the address to which a browser was sent, and returns the way back.
   * `idToken(claims)` makes the ID token. With `thin`, all but `sub` is only at UserInfo; `userInfo` overrides what is there.
   */
  authorize(address, person, { idToken = (claims) => jwt(claims, this.keys[0]), thin = false, userInfo } = {}) {
    const url = new URL(address);
    const query = Object.fromEntries(url.searchParams);
    assert.deepEqual([
      url.origin + url.pathname,
      query.tenant,
      query.response_type,
      query.client_id,
      query.redirect_uri,
      query.code_challenge_method,
    ], [`${this.origin}/authorize`, "shop", "code", CLIENT_ID, `${PUBLIC_URL}/login/callback`, "S256"]);
    assert.match(query.code_challenge, /^[\w-]{43}$/);
    for (const name of ["state", "nonce"]) assert.ok(query[name]?.length >= 16, `${name} can be guessed`);
    this.scopes = query.scope.split(" ");
    assert.ok(this.scopes.includes("openid"), "the scope openid is missing");
    const released = {
      ...person,
      ...(!this.scopes.includes("email") && { email: undefined, email_verified: undefined }),
    };
    const claims = {
      ...(!thin && released),
      sub: person.sub,
      iss: this.issuer,
      aud: CLIENT_ID,
      iat: now(),
      exp: now() + 300,
      nonce: query.nonce,
    };
    const code = `4/${randomUUID()}`;
    this.#codes.set(code, { query, idToken: idToken(claims), userInfo: { ...released, ...userInfo } });
    return `/login/callback?${new URLSearchParams({
      code,
      state: query.state,
      session_state: randomUUID(),
      iss: this.issuer,
    })}`;
  }

  #route({ method, url, headers }, body) {
    if (url === "/keys") this.keyFetches++;
    if (this.down) return [503, { error: "temporarily_unavailable" }];
    if (this.origin + url === `${this.issuer.replace(/\/$/, "")}/.well-known/openid-configuration`) {
      return [200, {
        issuer: this.issuer,
        authorization_endpoint: `${this.origin}/authorize?tenant=shop`,
        token_endpoint: `${this.origin}/token`,
        userinfo_endpoint: `${this.origin}/userinfo`,
        jwks_uri: `${this.origin}/keys`,
        response_types_supported: ["code"],
        subject_types_supported: ["public"],
        id_token_signing_alg_values_supported: ["RS256", "ES256"],
        code_challenge_methods_supported: ["S256"],
        token_endpoint_auth_methods_supported: ["client_secret_basic", "client_secret_post"],
        ...this.metadata,
      }];
    }
    if (url === "/keys") {
      // As at Entra, the keys have no `alg`. One is of a kind that the gateway has no use for.
      const keys = this.keys.map(({ publicKey, kid }) => ({ ...publicKey.export({ format: "jwk" }), kid, use: "sig" }));
      return [200, { keys: [{ kty: "OKP", crv: "X25519", kid: "other", use: "enc", x: "A".repeat(43) }, ...keys] }];
    }
    if (url === "/token" && method === "POST") return this.#redeem(headers, new URLSearchParams(body));
    if (url !== "/userinfo") return this.#refuse(404, `no route ${method} ${url}`);
    const userInfo = this.#accessTokens.get(headers.authorization);
    return userInfo ? [200, userInfo] : this.#refuse(401, "invalid_token");
  }

  #redeem(headers, form) {
    const basic = /^Basic (.+)/.exec(headers.authorization ?? "")?.[1];
    if (
      !headers["content-type"]?.startsWith("application/x-www-form-urlencoded") || (basic && form.has("client_secret"))
    ) return this.#refuse(400, "invalid_request");
    // RFC 6749, 2.3.1: both halves of Basic are form-encoded.
    const [id, secret] = basic
      ? Buffer.from(basic, "base64").toString().split(":").map((half) => new URLSearchParams(`v=${half}`).get("v"))
      : [form.get("client_id"), form.get("client_secret")];
    if (id !== CLIENT_ID || secret !== CLIENT_SECRET) return this.#refuse(401, "invalid_client");
    if (form.get("grant_type") !== "authorization_code") return this.#refuse(400, "unsupported_grant_type");
    const grant = this.#codes.get(form.get("code"));
    const verifier = form.get("code_verifier") ?? "";
    this.#codes.delete(form.get("code"));
    if (
      !grant || form.get("redirect_uri") !== grant.query.redirect_uri || !/^[\w.~-]{43,128}$/.test(verifier) ||
      createHash("sha256").update(verifier).digest("base64url") !== grant.query.code_challenge
    ) return this.#refuse(400, "invalid_grant");
    const accessToken = randomUUID();
    this.#accessTokens.set(`Bearer ${accessToken}`, grant.userInfo);
    return [200, { token_type: "Bearer", access_token: accessToken, expires_in: 300, id_token: grant.idToken }];
  }

  #refuse(status, error) {
    this.violations.push(error);
    return [status, { error }];
  }
}

/** Keeps cookies as a browser does. Set `gateway` to go on with another node. */
export class Browser {
  cookies = new Map();

  constructor(gateway, provider) {
    Object.assign(this, { gateway, provider });
  }

  /** Options for a gateway's `call` or `expect`, as the console would make it now. They keep the cookies of this moment. */
  get console() {
    return { key: null, headers: { ...this.#cookieHeader("/"), "x-martlet-console": "1" } };
  }

  /** Goes to a page. Coming from another site, it sends no `SameSite=Strict` cookie. */
  async visit(route, { crossSite = false } = {}) {
    const answer = await this.gateway.call("GET", route, undefined, {
      key: null,
      headers: this.#cookieHeader(route, crossSite),
    });
    for (const line of answer.headers["set-cookie"] ?? []) {
      const name = line.split("=")[0];
      if (/; *max-age=(0|-)/i.test(line) || Date.parse(/; *expires=([^;]+)/i.exec(line)?.[1]) < Date.now()) {
        this.cookies.delete(name);
      } else this.cookies.set(name, line);
    }
    return answer;
  }

  /** Goes as far as the provider, and returns the way back. */
  async begin(person, options) {
    const { status, headers, text: body } = await this.visit("/login");
    assert.ok([302, 303, 307].includes(status), `GET /login: expected a redirect, got ${status} ${body}`);
    return this.provider.authorize(headers.location, person, options);
  }

  /** The whole flow. It returns the callback's answer. */
  async signIn(person, options) {
    return this.visit(await this.begin(person, options), { crossSite: true });
  }

  /** What `/v1/key` says of the session, or null if there is none. */
  async session() {
    const answer = await this.gateway.expect([200, 401], "GET", "/v1/key", undefined, this.console);
    return answer.status === 401 ? null : answer;
  }

  #cookieHeader(route, crossSite) {
    const sent = [...this.cookies.values()].filter((line) =>
      route.startsWith(/; *path=([^;]+)/i.exec(line)?.[1] ?? "/login") &&
      !(crossSite && /; *samesite=strict/i.test(line))
    );
    return sent.length ? { cookie: sent.map((line) => line.split(";")[0]).join("; ") } : {};
  }
}

/** A new browser in which `person` has tried to sign in. */
export async function signedIn(gateway, provider, person, options) {
  const browser = new Browser(gateway, provider);
  await browser.signIn(person, options);
  return browser;
}
