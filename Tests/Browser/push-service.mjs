// A stand-in for Mozilla's push service: senders POST to it over TLS, and Firefox listens to it on a WebSocket.
import { createHash, randomUUID } from "node:crypto";
import { once } from "node:events";
import http from "node:http";
import http2 from "node:http2";
import { buffer } from "node:stream/consumers";

const TEXT_FRAME = 1;
const HANDSHAKE_GUID = "258EAFA5-E914-47DA-95CA-C5AB0DC85B11";

/** The first whole frame from a client (RFC 6455), or nothing. Firefox's are masked, and under 64 KiB. */
function readFrame(bytes) {
  const isLong = (bytes[1] & 127) === 126;
  const start = isLong ? 8 : 6;
  if (bytes.length < start) return undefined;
  const end = start + (isLong ? bytes.readUInt16BE(2) : bytes[1] & 127);
  if (bytes.length < end) return undefined;
  const payload = bytes.subarray(start, end).map((byte, index) => byte ^ bytes[start - 4 + index % 4]);
  return { opcode: bytes[0] & 15, text: payload.toString(), end };
}

export class MozillaStandIn {
  /** Resolves when Firefox has said hello. A subscription that is asked for sooner hangs. */
  connected;
  #greeted;
  #socket;
  #agentID = randomUUID();
  /** The VAPID key of each channel. */
  #channels = new Map();

  static async start(t, tls) {
    const service = new MozillaStandIn();
    service.connected = new Promise((resolve) => service.#greeted = resolve);
    const senders = http2.createSecureServer(tls, (request, response) => service.#relay(request, response));
    const browsers = http.createServer().on("upgrade", (request, socket) => service.#accept(request, socket));
    for (const server of [senders, browsers]) await once(server.listen(0, "127.0.0.1").unref(), "listening");
    t.after(() => service.#socket?.destroy());
    service.origin = `https://localhost:${senders.address().port}`;
    service.socketURL = `ws://127.0.0.1:${browsers.address().port}/`;
    return service;
  }

  /** Forgets the browser, which then drops its subscriptions and tells their workers. */
  forget() {
    this.#agentID = randomUUID();
    this.#channels.clear();
    this.#socket.destroy();
  }

  #accept({ headers }, socket) {
    const proof = createHash("sha1").update(headers["sec-websocket-key"] + HANDSHAKE_GUID).digest("base64");
    socket.write(
      "HTTP/1.1 101 Switching Protocols\r\nupgrade: websocket\r\nconnection: upgrade\r\n" +
        `sec-websocket-accept: ${proof}\r\nsec-websocket-protocol: push-notification\r\n\r\n`,
    );
    let unread = Buffer.alloc(0);
    // Firefox resets the connection when it is stopped.
    this.#socket = socket.on("error", () => {}).on("data", (bytes) => {
      unread = Buffer.concat([unread, bytes]);
      for (let frame; (frame = readFrame(unread)); unread = unread.subarray(frame.end)) {
        if (frame.opcode === TEXT_FRAME) this.#answer(JSON.parse(frame.text));
      }
    });
  }

  #answer({ messageType, channelID, key }) {
    if (messageType === "hello") {
      this.#send({ messageType, status: 200, uaid: this.#agentID, use_webpush: true });
      this.#greeted();
    } else if (messageType === "register") {
      this.#channels.set(channelID, key.replace(/=+$/, ""));
      this.#send({ messageType, status: 200, channelID, pushEndpoint: `${this.origin}/${channelID}` });
    } else if (messageType === "unregister") {
      this.#channels.delete(channelID);
      this.#send({ messageType, status: 200, channelID });
    }
  }

  async #relay(request, response) {
    const channelID = request.url.slice(1);
    const data = (await buffer(request)).toString("base64url");
    if (!this.#channels.has(channelID)) return response.writeHead(410).end();
    if (!request.headers.authorization.endsWith(`k=${this.#channels.get(channelID)}`)) {
      return response.writeHead(401).end();
    }
    const headers = { encoding: request.headers["content-encoding"] };
    this.#send({ messageType: "notification", channelID, version: randomUUID(), data, headers });
    response.writeHead(201).end();
  }

  #send(message) {
    const text = Buffer.from(JSON.stringify(message));
    const length = text.length < 126 ? [text.length] : [126, text.length >> 8, text.length & 255];
    this.#socket.write(Buffer.concat([Buffer.of(0x80 | TEXT_FRAME, ...length), text]));
  }
}
