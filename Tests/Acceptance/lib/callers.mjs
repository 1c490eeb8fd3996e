// A steady load of single sends, each of which can be told from every other.
import { range, sleep, token } from "./world.mjs";

const CALLERS_PER_NODE = 4;

/** The n-th notification. It has a token of its own, and its text names that token. */
export const numbered = (n) => ({ to: { tokens: [token(n)] }, body: textFor(token(n)) });
export const textFor = (deviceToken) => `For ${deviceToken}`;

/** Callers who each wait for their answer and then send the next notification, whatever the answer was. */
export class Callers {
  /** The `node`, `id` and `token` of each send that got a 202. */
  acknowledged = [];
  /** Each answer that was neither a 202 nor a 503, and each request that got none. */
  unexpected = [];
  #nextNumber;
  #isStopped = false;
  #loops;

  /** They send the notifications from number `first` on, until they are stopped or the test `t` ends. */
  constructor(t, nodes, first) {
    this.#nextNumber = first;
    this.#loops = nodes.flatMap((node) => range(CALLERS_PER_NODE).map(() => this.#keepSending(node)));
    t.after(() => this.stop());
  }

  async stop() {
    this.#isStopped = true;
    await Promise.all(this.#loops);
  }

  async #keepSending(node) {
    while (!this.#isStopped) {
      const number = this.#nextNumber++;
      const answer = await node.call("POST", "notifications", numbered(number))
        .catch((error) => ({ status: "no answer", text: error.message }));
      if (answer.status === 202) this.acknowledged.push({ node, id: answer.json.id, token: token(number) });
      else if (answer.status !== 503) this.unexpected.push(`${answer.status}: ${answer.text}`);
      await sleep(answer.status === 202 ? 5 : 50);
    }
  }
}
