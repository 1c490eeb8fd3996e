// A TCP relay on loopback that can go silent, as a network does when it drops every packet.
import { once } from "node:events";
import net from "node:net";

export class Relay {
  #sockets = new Set();
  #isSilent = false;
  #held = [];

  /** Forwards to the port of `target` until the test `t` ends. */
  static async start(t, target) {
    const relay = new Relay();
    const server = net.createServer({ noDelay: true }, (client) => {
      const upstream = net.connect({ host: "127.0.0.1", port: target.port, noDelay: true });
      relay.#forward(client, upstream);
      relay.#forward(upstream, client);
    });
    await once(server.listen(0, "127.0.0.1"), "listening");
    relay.port = server.address().port;
    t.after(() => {
      server.close();
      for (const socket of relay.#sockets) socket.destroy();
    });
    return relay;
  }

  /** Holds back every byte and every hang-up, on new connections too. */
  pause() {
    this.#isSilent = true;
  }

  /** Passes on what was held back, in order, and forwards again. */
  resume() {
    this.#isSilent = false;
    for (const action of this.#held.splice(0)) action();
  }

  #pass(action) {
    if (this.#isSilent) this.#held.push(action);
    else action();
  }

  #forward(from, to) {
    this.#sockets.add(from);
    // A socket that fails also closes, and that is what the other side is told.
    from.on("error", () => {});
    from.on("data", (bytes) => this.#pass(() => to.write(bytes)));
    from.on("close", () => {
      this.#sockets.delete(from);
      this.#pass(() => to.end());
    });
  }
}
