// The public API. The key is kept for this tab only.

export class Refusal extends Error {
  constructor(status, problem) {
    super(problem?.detail ?? `The gateway answered ${status}.`);
    this.status = status;
  }
}

export const session = {
  get key() {
    return sessionStorage.getItem("martlet.key");
  },
  set key(value) {
    if (value) sessionStorage.setItem("martlet.key", value);
    else sessionStorage.removeItem("martlet.key");
  },
};

export const parameters = (query) => new URLSearchParams(Object.entries(query).filter(([, value]) => value));

/** A body that is a string is JSON already. */
export async function call(method, path, { query = {}, body, headers, signal } = {}) {
  const response = await fetch(`${path}?${parameters(query)}`, {
    method,
    signal,
    headers: { authorization: `Bearer ${session.key}`, ...headers },
    body: typeof body === "object" ? JSON.stringify(body) : body,
  });
  const answer = await response.json().catch(() => null);
  if (!response.ok) throw new Refusal(response.status, answer);
  return answer;
}

/** The calls of one app, which end when `signal` does. */
export function appClient(name, signal) {
  const base = `v1/apps/${encodeURIComponent(name)}`;
  const get = (path, query) => call("GET", `${base}/${path}`, { query, signal });
  return {
    get,
    describe: () => call("GET", base, { signal }),
    change: (method, path, options) => call(method, `${base}/${path}`, options),

    /** A page may be empty and still have more after it, so this reads on for a while. */
    async list(path, query, limit = 50) {
      let [items, cursor] = [[], query.cursor];
      for (let pages = 0; pages < 30 && items.length < limit && cursor !== null; pages++) {
        const page = await get(path, { ...query, cursor, limit: limit - items.length });
        [items, cursor] = [items.concat(page.items), page.next_cursor];
      }
      return { items, cursor };
    },
  };
}
