// A strict stand-in for one APNs environment, written from what Apple documents.
// It shares no code with the gateway: Node's HTTP/2 and crypto check the gateway's own.
import { randomUUID, verify } from "node:crypto";
import { once } from "node:events";
import http2 from "node:http2";
import { freePort } from "./ports.mjs";

const TOPIC_SUFFIX = {
  alert: "",
  background: "",
  voip: ".voip",
  pushtotalk: ".voip-ptt",
  location: ".location-query",
  complication: ".complication",
  fileprovider: ".pushkit.fileprovider",
  liveactivity: ".push-type.liveactivity",
  widgets: ".push-type.widgets",
  controls: ".push-type.controls",
};
const UUID = /^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$/;

export const refuse = (status, reason, more) => ({ status, reason, ...more });

export class APNs {
  /** Every well-formed, authenticated request, whatever `answer` made of it. */
  requests = [];
  /** The reasons of requests that Apple would have refused as malformed or unauthenticated. */
  violations = [];
  connections = 0;
  /** The stream limit once a connection has shown a valid token; until then it is 1. */
  streamLimit = 1000;
  /** Decides a well-formed request: nothing for 200, `refuse(…)`, or `'silence'`. May be async. */
  answer = () => undefined;
  sessions = new Set();
  #sockets = new Set();

  /** `keys` maps a key id to `{ team, publicKey }`. */
  constructor(tls, keys) {
    this.tls = tls;
    this.keys = keys;
  }

  get url() {
    return `https://localhost:${this.port}`;
  }
  get accepted() {
    return this.requests.filter((request) => request.status === 200);
  }

  async start() {
    this.server = http2.createSecureServer({
      ...this.tls,
      requestCert: true,
      rejectUnauthorized: false,
      maxSessionMemory: 256,
      maxSessionRejectedStreams: 1e6,
      maxOutstandingSettings: 1000,
      settings: { maxConcurrentStreams: 1 },
    });
    this.server.on("connection", (socket) => this.#sockets.add(socket));
    this.server.on("session", (session) => this.#open(session));
    this.port ??= await freePort();
    await once(this.server.listen(this.port, "127.0.0.1"), "listening");
    return this;
  }

  /** Cuts every connection and stops listening. `start` resumes on the same port. */
  async stop() {
    const closed = new Promise((done) => this.server.close(done));
    this.cutConnections();
    await closed;
  }

  cutConnections() {
    for (const socket of this.#sockets) socket.destroy();
    this.#sockets.clear();
  }

  #open(session) {
    const connection = {
      number: ++this.connections,
      certificate: session.socket.getPeerCertificate()?.subject,
    };
    this.sessions.add(session);
    // Tests cut connections and kill gateways on purpose, so a broken session or stream is no failure here.
    session.on("error", () => {});
    session.on("close", () => this.sessions.delete(session));
    session.on("stream", (stream, headers) => {
      const chunks = [];
      stream.on("error", () => {});
      stream.on("data", (chunk) => chunks.push(chunk));
      stream.on("end", () => this.#serve(session, connection, stream, headers, Buffer.concat(chunks)));
    });
  }

  async #serve(session, connection, stream, headers, body) {
    if (stream.closed || session.destroyed) return;
    let refusal = this.#checkCredential(connection, headers);
    if (!refusal && !connection.trusted) {
      connection.trusted = true;
      session.settings({ maxConcurrentStreams: this.streamLimit });
    }
    refusal ??= checkRequest(headers, body);
    if (refusal) {
      this.violations.push(refusal.reason);
    } else {
      const request = {
        token: headers[":path"].split("/")[3],
        headers,
        text: body.toString(),
        payload: JSON.parse(body),
        at: Date.now(),
        connection: connection.number,
        certificate: connection.certificate,
        stream,
        session,
      };
      this.requests.push(request);
      refusal = await this.answer(request);
      if (refusal === "silence") return;
      request.status = refusal?.status ?? 200;
    }
    if (stream.closed || stream.destroyed) return;
    const { status = 200, ...detail } = refusal ?? {};
    stream.respond({ ":status": status, "apns-id": headers["apns-id"] ?? randomUUID() }, { endStream: !refusal });
    if (refusal) stream.end(JSON.stringify(detail));
  }

  #checkCredential(connection, { authorization }) {
    if (connection.certificate) return undefined;
    if (!authorization?.startsWith("bearer ")) return refuse(403, "MissingProviderToken");
    const jwt = authorization.slice("bearer ".length);
    if (jwt === connection.jwt) return undefined;
    const invalid = refuse(403, "InvalidProviderToken");
    if (!/^[\w-]+\.[\w-]+\.[\w-]+$/.test(jwt)) return invalid;
    const [head, claims, signature] = jwt.split(".");
    try {
      const { alg, kid } = JSON.parse(Buffer.from(head, "base64url"));
      const { iss, iat } = JSON.parse(Buffer.from(claims, "base64url"));
      const key = this.keys[kid];
      const signed = verify("sha256", Buffer.from(`${head}.${claims}`), {
        key: key.publicKey,
        dsaEncoding: "ieee-p1363",
      }, Buffer.from(signature, "base64url"));
      if (alg !== "ES256" || !signed || iss !== key.team || !Number.isInteger(iat)) return invalid;
      if (Math.abs(Date.now() / 1000 - iat) > 3600) return refuse(403, "ExpiredProviderToken");
      if ((connection.kid ??= kid) !== kid) return refuse(403, "UnrelatedKeyIdInToken");
    } catch {
      return invalid;
    }
    // No test lasts the 20 minutes after which a connection may change its token.
    if (connection.jwt) return refuse(429, "TooManyProviderTokenUpdates");
    connection.jwt = jwt;
    return undefined;
  }
}

function checkRequest(headers, body) {
  const type = headers["apns-push-type"];
  const topic = headers["apns-topic"];
  const priority = headers["apns-priority"] ?? "10";
  if (headers[":method"] !== "POST") return refuse(405, "MethodNotAllowed");
  if (!/^\/3\/device\/([0-9a-f]{2})+$/.test(headers[":path"])) return refuse(404, "BadPath");
  if (!(type in TOPIC_SUFFIX)) return refuse(400, "InvalidPushType");
  if (!topic) return refuse(400, "MissingTopic");
  if (!topic.endsWith(TOPIC_SUFFIX[type])) return refuse(400, "BadTopic");
  if (!["1", "5", "10"].includes(priority)) return refuse(400, "BadPriority");
  if (type === "background" && priority === "10") return refuse(400, "BadPriority");
  if ("apns-id" in headers && !UUID.test(headers["apns-id"])) return refuse(400, "BadMessageId");
  if (!/^\d{1,10}$/.test(headers["apns-expiration"] ?? "0")) return refuse(400, "BadExpirationDate");
  if (Buffer.byteLength(headers["apns-collapse-id"] ?? "", "latin1") > 64) return refuse(400, "BadCollapseId");
  if (body.length > (type === "voip" ? 5120 : 4096)) return refuse(413, "PayloadTooLarge");
  try {
    JSON.parse(body);
  } catch {
    return refuse(400, "PayloadEmpty");
  }
  return undefined;
}
