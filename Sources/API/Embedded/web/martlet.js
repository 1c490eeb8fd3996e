// Subscribes a page's browser to pushes from a Martlet gateway. Its other half is martlet-worker.js.

/** The gateway's refusal. `code` is the API's, or `unsupported` or `permission_denied`. */
export class MartletError extends Error {
  constructor(code, message, status) {
    super(message);
    Object.assign(this, { name: "MartletError", code, status });
  }
}

/** Runs one request on the store that the page shares with the worker. */
function withStore(request) {
  return new Promise((resolve, reject) => {
    const opening = indexedDB.open("martlet", 1);
    opening.onupgradeneeded = () => opening.result.createObjectStore("state");
    opening.onerror = () => reject(opening.error);
    opening.onsuccess = () => {
      const transaction = opening.result.transaction("state", "readwrite");
      const pending = request(transaction.objectStore("state"));
      transaction.oncomplete = () => resolve(pending.result);
      transaction.onabort = () => reject(transaction.error);
      opening.result.close();
    };
  });
}

const load = async () => await withStore((store) => store.get("state")) ?? {};
const save = (state) => withStore((store) => store.put(state, "state"));

function base64url(bytes) {
  return btoa(String.fromCharCode(...new Uint8Array(bytes))).replaceAll("+", "-").replaceAll("/", "_").replace(
    /=+$/,
    "",
  );
}

export class Martlet {
  /** False in old browsers, on pages that are not secure, and on an iPhone outside a Home Screen app. */
  static get isSupported() {
    return "serviceWorker" in navigator && "PushManager" in globalThis && "Notification" in globalThis;
  }

  #api;
  #key;
  #worker;
  /** What has been set while there was no subscription to set it on. */
  #pending = {};

  /** `worker` is the path of the site's service worker. `url` is the gateway's, by default where this script is from. */
  constructor({ app, clientKey, worker = "/sw.js", url = new URL(".", import.meta.url) }) {
    this.#api = `${String(url).replace(/\/$/, "")}/v1/apps/${encodeURIComponent(app)}`;
    this.#key = clientKey;
    this.#worker = worker;
  }

  /** Asks for permission and registers the browser. Call it from a click. `fields` are those of a registration. */
  async subscribe(fields = {}) {
    if (!Martlet.isSupported) throw new MartletError("unsupported", "This browser has no Web Push here.");
    if (await Notification.requestPermission() !== "granted") {
      throw new MartletError("permission_denied", "Notifications are not allowed for this site.");
    }
    return this.#exclusively((state) => this.#register(state, fields));
  }

  /** Registers again, if the browser has subscribed. Call it at every page load. It never asks, and gives null if not. */
  refresh(fields = {}) {
    if (!Martlet.isSupported) return Promise.resolve(null);
    return this.#exclusively((state) => {
      if (state.endpoint && Notification.permission === "granted") return this.#register(state, fields);
      Object.assign(this.#pending, fields);
      return null;
    });
  }

  /** `userToken` comes from your backend. */
  signIn(userToken) {
    return this.refresh({ user_token: userToken });
  }

  async signOut() {
    if (Martlet.isSupported) await this.#exclusively(() => this.#pending = {});
    await this.#withInstallation("devices/sign_out");
  }

  /** Replaces the topics that the page has set. */
  setTopics(topics) {
    return this.refresh({ topics });
  }

  /** Changes `preferences`, `quiet_hours` or `badge`, and gives them all. Null when the browser has not subscribed. */
  preferences(patch = {}) {
    return this.#withInstallation("preferences", patch);
  }

  /** Ends the subscription in the browser first, so that it holds even if the gateway cannot be reached. */
  async unsubscribe() {
    if (!Martlet.isSupported) return;
    await this.#exclusively(async (state) => {
      await save({ ...state, endpoint: undefined });
      const registration = await navigator.serviceWorker.getRegistration(new URL(this.#worker, location.href));
      await (await registration?.pushManager.getSubscription())?.unsubscribe();
      if (state.installation) await this.#call("POST", "devices/unregister", { installation: state.installation });
    });
  }

  /** Calls take turns, across tabs and with the worker, so that none undoes a later one. */
  #exclusively(work) {
    return navigator.locks.request("martlet", async () => work(await load()));
  }

  #withInstallation(route, fields) {
    if (!Martlet.isSupported) return Promise.resolve(null);
    return this.#exclusively(({ endpoint, installation }) =>
      endpoint ? this.#call("POST", route, { ...fields, installation }) : null
    );
  }

  async #register(state, fields) {
    const { public_key: publicKey } = await this.#call("GET", "webpush");
    const subscription = await this.#subscription(publicKey);
    const installation = state.installation ?? base64url(crypto.getRandomValues(new Uint8Array(32)));
    const next = { ...state, api: this.#api, key: this.#key, publicKey, installation };
    // The secret is kept before the gateway hears of it, since without it the device could not be reached again.
    await save(next);
    const device = await this.#call("POST", "devices", {
      provider: "webpush",
      subscription,
      installation,
      previous_token: state.endpoint,
      locale: navigator.language,
      time_zone: Intl.DateTimeFormat().resolvedOptions().timeZone,
      ...this.#pending,
      ...fields,
    });
    this.#pending = {};
    await save({ ...next, endpoint: subscription.endpoint });
    return device;
  }

  async #subscription(publicKey) {
    const registration = await navigator.serviceWorker.register(this.#worker);
    while (!registration.active) {
      const worker = registration.installing ?? registration.waiting;
      if (!worker) throw new MartletError("unsupported", `The service worker ${this.#worker} failed to install.`);
      await new Promise((changed) => worker.addEventListener("statechange", changed, { once: true }));
    }
    const old = await registration.pushManager.getSubscription();
    // One that was made with another key takes no push from this gateway.
    if (old && base64url(old.options.applicationServerKey) !== publicKey) await old.unsubscribe();
    return registration.pushManager.subscribe({ userVisibleOnly: true, applicationServerKey: publicKey });
  }

  async #call(method, route, body) {
    const response = await fetch(`${this.#api}/${route}`, {
      method,
      headers: { authorization: `Bearer ${this.#key}`, ...(body && { "content-type": "application/json" }) },
      body: JSON.stringify(body),
    });
    if (response.ok) return response.status === 204 ? null : response.json();
    // A proxy's error is no JSON.
    const problem = await response.json().catch(() => ({}));
    throw new MartletError(problem.code, problem.detail ?? `The gateway answered ${response.status}.`, response.status);
  }
}
