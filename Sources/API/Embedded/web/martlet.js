// Subscribes a page's browser to pushes from a Martlet gateway. Its other half is martlet-worker.js.
//
// Each change is saved first, and then sent until the gateway has it, from this page or a later one. The page and the
// worker share three records in IndexedDB. Browsers keep them across releases, and a worker may be older than the page.
//
// "state" is what the gateway has. It changes only under the lock "martlet", which is held while calls are made.
//   api, key, publicKey      What the worker needs in order to call the gateway and to subscribe.
//   installation             The secret by which the gateway knows this browser.
//   endpoint, user, topics   As the gateway last confirmed them.
//   tried                    Endpoints that were sent since, with no answer. The device may have moved to one of them.
//   next, nextFor            A new secret that the gateway has not confirmed, and the user token that it was made for.
//
// "wishes" is what the gateway has yet to hear. It changes without the lock, so a slow call cannot delay saving it.
//   signOut, unsubscribe, subscribe   Flags.
//   fields                   Of the next registration, `user_token` among them.
//   user                     Whom the site last signed in. It stays until the sign-out.
//   declined                 Purposes that were turned off, each as {purpose, user}.
//
// "receipts" has `unsent`, a list of [event, notification id].

/** The gateway's refusal. `code` is the API's, or `unsupported`, `permission_denied` or `user_changed`. */
export class MartletError extends Error {
  constructor(code, message, status, pointer) {
    super(message);
    Object.assign(this, { name: "MartletError", code, status, pointer });
  }
}

/** Whether the same call will fail again. Anything else, such as a lost connection or a proxy's error, is retried. */
function isFinal(error) {
  return error instanceof MartletError && error.code !== undefined && !(error.status >= 500) &&
    ![408, 429].includes(error.status);
}

let lastEdit = Promise.resolve();

/** Reads a record, lets `change` alter it, and saves it, all in one transaction. Edits happen in the order asked. */
function edit(name, change) {
  const run = (resolve, reject) => {
    const opening = indexedDB.open("martlet", 1);
    opening.onupgradeneeded = () => opening.result.createObjectStore("state");
    opening.onerror = () => reject(opening.error);
    opening.onsuccess = () => {
      const transaction = opening.result.transaction("state", "readwrite");
      const store = transaction.objectStore("state");
      const reading = store.get(name);
      reading.onsuccess = () => {
        const record = { ...(name === "wishes" && { fields: {}, declined: [] }), ...reading.result };
        change?.(record);
        if (change) store.put(record, name);
        transaction.oncomplete = () => resolve(record);
      };
      transaction.onabort = () => reject(transaction.error);
      opening.result.close();
    };
  };
  return lastEdit = Promise.allSettled([lastEdit]).then(() => new Promise(run));
}

const load = (name) => edit(name);
const save = (name, values) => edit(name, (record) => Object.assign(record, values));
const isSame = (one, other) => JSON.stringify(one) === JSON.stringify(other);

function base64url(bytes) {
  const base64 = btoa(String.fromCharCode(...new Uint8Array(bytes)));
  return base64.replaceAll("+", "-").replaceAll("/", "_").replaceAll("=", "");
}

const newSecret = () => base64url(crypto.getRandomValues(new Uint8Array(32)));
/** Until a new secret is confirmed, either it or the old one may hold the subscription. */
const secretsOf = (state) => [state.installation, state.next].filter(Boolean);

/** Whom a user token claims to be for. One that cannot be read is nobody's, and the gateway will say what is wrong. */
function subjectOf(userToken) {
  try {
    return String(JSON.parse(atob(userToken.split(".")[1].replaceAll("-", "+").replaceAll("_", "/"))).sub);
  } catch {
    return "";
  }
}

function wishSignOut(wishes) {
  Object.assign(wishes, { signOut: true, user: undefined });
  for (const name of ["user_token", "topics", "tags"]) delete wishes.fields[name];
}

function wishFields(wishes, fields) {
  if (fields.user_token) {
    const user = subjectOf(fields.user_token);
    if (wishes.user !== undefined && wishes.user !== user) wishSignOut(wishes);
    wishes.user = user;
  }
  // By way of JSON, since IndexedDB cannot store the proxies that frameworks make of lists.
  for (const [name, value] of Object.entries(JSON.parse(JSON.stringify(fields)))) {
    if (value !== null) wishes.fields[name] = value;
  }
}

/** The fields of a registration that a refusal is about. An opt-out is never among them. */
function blamedFields(error, fields) {
  if (!isFinal(error)) return [];
  const names = Object.keys(fields).filter((name) => name !== "opted_out" || fields.opted_out !== true);
  if (error.pointer) return names.filter((name) => name === error.pointer.split("/")[1]);
  return [413, 422].includes(error.status) ? names.filter((name) => name !== "user_token") : [];
}

/** Gives up a field that was refused. Of refused topics it keeps those that were joined, so that leaving one holds. */
function giveUp(wishes, name, refused, joined = []) {
  if (!isSame(wishes.fields[name], refused)) return;
  delete wishes.fields[name];
  if (name !== "topics" || !Array.isArray(refused)) return;
  const kept = joined.filter((topic) => refused.includes(topic));
  if (kept.length < joined.length && kept.length < refused.length) wishes.fields.topics = kept;
}

const DEFAULT_WORKER = "/sw.js";

/** `own` runs the script at `path`, with whatever query. `other` is any that the site has for that path or this page. */
async function findRegistrations(path) {
  const script = new URL(path ?? DEFAULT_WORKER, location.href);
  const known = await Promise.all([script, location.href].map((url) => navigator.serviceWorker.getRegistration(url)));
  const runsIt = (worker) => worker?.scriptURL?.split("?")[0] === script.origin + script.pathname;
  return {
    own: known.find((one) => [one?.active, one?.waiting, one?.installing].some(runsIt)),
    other: known.find(Boolean),
  };
}

/** A worker that the site has registered is never registered again, which would drop its type, scope and query. */
async function registrationOf(given) {
  if (given?.pushManager) return given;
  const { own, other } = await findRegistrations(given);
  if (own) return own;
  if (other && !given) {
    // A site that does serve the default script means it to replace a worker that another service has left behind.
    const answer = await fetch(new URL(DEFAULT_WORKER, location.href), { method: "HEAD" }).catch(() => undefined);
    if (!answer?.ok || !answer.headers.get("content-type")?.includes("script")) return other;
  }
  return navigator.serviceWorker.register(given ?? DEFAULT_WORKER);
}

export class Martlet {
  /** False in old browsers, on pages that are not secure, and on an iPhone outside a Home Screen app. */
  static get isSupported() {
    return "serviceWorker" in navigator && "PushManager" in globalThis && "Notification" in globalThis;
  }

  #api;
  #key;
  #worker;
  /** For each method that is waiting for the gateway, the errors that have come up meanwhile. */
  #waiting = new Set();
  #failures = 0;
  #retry;

  /**
   * `worker` is the site's service worker: its path, its registration, or a promise of that. `url` is the gateway's, by
   * default where this script is from.
   */
  constructor({ app, clientKey, worker, url = new URL(".", import.meta.url) }) {
    this.#api = `${String(url).replace(/\/$/, "")}/v1/apps/${encodeURIComponent(app)}`;
    this.#key = clientKey;
    this.#worker = worker;
    if (!Martlet.isSupported) return;
    addEventListener("online", () => this.#resume());
    addEventListener("hashchange", () => this.#noteOpening());
    this.#noteOpening();
    this.#resume();
  }

  /** Asks for permission and registers the browser. Call it from a click. `fields` are those of a registration. */
  async subscribe(fields = {}) {
    if (!Martlet.isSupported) throw new MartletError("unsupported", "This browser has no Web Push here.");
    if (await Notification.requestPermission() !== "granted") {
      throw new MartletError("permission_denied", "Notifications are not allowed for this site.");
    }
    return this.#change((wishes) => wishFields(Object.assign(wishes, { subscribe: true }), fields));
  }

  /** Registers again, if the browser has subscribed. Call it at every page load. It never asks, and gives null if not. */
  refresh(fields = {}) {
    return this.#change((wishes) => wishFields(wishes, fields));
  }

  /** `userToken` comes from your backend. */
  signIn(userToken) {
    return this.refresh({ user_token: userToken });
  }

  /** Gives true if the gateway has it, and false if it is saved for later. */
  signOut() {
    return this.#leave("signOut", wishSignOut);
  }

  /** Replaces the topics that the page has set. */
  setTopics(topics) {
    return this.refresh({ topics });
  }

  /**
   * Changes `preferences`, `quiet_hours` or `badge`, and gives them all. Null when the browser has not subscribed.
   * It needs the gateway at once, but a purpose that it turns off is saved for later even if it fails.
   */
  preferences(patch = {}) {
    let chooser;
    const choose = (wishes) => {
      chooser = wishes.user;
      for (const [purpose, isOn] of Object.entries(patch.preferences ?? {})) {
        const choice = { purpose, user: chooser };
        wishes.declined = wishes.declined.filter((other) => !isSame(other, choice));
        if (isOn === false) wishes.declined.push(choice);
      }
    };
    return this.#change(choose, async () => {
      await this.#send();
      const { endpoint, installation, user } = await load("state");
      if (!endpoint) return null;
      if (chooser && user && user !== chooser) throw new MartletError("user_changed", "Another user has signed in.");
      return this.#call("POST", "preferences", { ...patch, installation });
    });
  }

  /** Ends the subscription in the browser first. Gives true if the gateway has it, and false if it will later. */
  unsubscribe() {
    return this.#leave("unsubscribe", (wishes) => Object.assign(wishes, { unsubscribe: true, subscribe: false }));
  }

  /** Saves a wish, and then calls the gateway. Rejects with the first error, once all else has been sent. */
  async #change(wish, work = () => this.#send({ renew: true })) {
    if (!Martlet.isSupported) return null;
    await edit("wishes", wish);
    // Work that is already under way may be what sends this wish, so its errors count too.
    const errors = [];
    this.#waiting.add(errors);
    const result = await this.#exclusively(work);
    this.#waiting.delete(errors);
    if (errors.length) throw errors[0];
    return result;
  }

  /** A site's own logging out must not fail for want of a network, so this rejects only if the wish is refused. */
  async #leave(flag, wish) {
    if (!Martlet.isSupported) return true;
    await edit("wishes", wish);
    const error = await navigator.locks.request("martlet", () => this.#send()).then(() => {}, (error) => error);
    const isDone = !(await load("wishes"))[flag];
    if (!isDone && isFinal(error)) throw error;
    if (error) console.warn("Martlet:", error);
    return isDone;
  }

  #resume() {
    this.#exclusively(() => this.#send());
  }

  /** Safari opens a notification's link without telling the worker, so the link of a tracked one says which it was. */
  #noteOpening() {
    const [mark, id] = location.href.match(/[?&#]martlet_opened=(\w+)/) ?? [];
    if (!id) return;
    this.#reportOpening(id).catch((error) => console.warn("Martlet:", error));
    globalThis.history?.replaceState(history.state, "", location.href.replace(mark, ""));
  }

  /** If this fails, the worker sends the receipt with its next one. */
  async #reportOpening(id) {
    const receipt = ["opened", id];
    await edit("receipts", (saved) => saved.unsent = [receipt, ...saved.unsent ?? []].slice(0, 100));
    for (const installation of secretsOf(await load("state"))) {
      await this.#call("POST", "receipts", { installation, event: "opened", notification_id: id });
    }
    await edit("receipts", (saved) => saved.unsent = saved.unsent.filter((other) => !isSame(other, receipt)));
  }

  /** Calls take turns, across tabs and with the worker, so that none undoes a later one. */
  #exclusively(work) {
    return navigator.locks.request("martlet", work).catch((error) => this.#report(error));
  }

  #report(error) {
    if (!this.#waiting.size) console.warn("Martlet:", error);
    for (const errors of this.#waiting) errors.push(error);
  }

  /** Sends the wishes, and gives the device if it registered. With `renew`, it registers even if nothing has changed. */
  async #send({ renew = false } = {}) {
    clearTimeout(this.#retry);
    try {
      const device = await this.#sendInOrder(renew);
      this.#failures = 0;
      return device;
    } catch (error) {
      // After about 2, 4, 8 … seconds, and then every ten minutes.
      const seconds = Math.min(600, 2 ** ++this.#failures) * (0.75 + Math.random() / 2);
      if (!isFinal(error)) this.#retry = setTimeout(() => this.#resume(), seconds * 1000);
      throw error;
    }
  }

  /** The wishes are read again after each step, since the site may have changed its mind meanwhile. */
  async #sendInOrder(renew) {
    for (;;) {
      const [state, wishes] = [await load("state"), await load("wishes")];
      if (wishes.signOut || wishes.unsubscribe) {
        await this.#sendLeaving(state, wishes);
        continue;
      }
      const hasNews = renew || wishes.subscribe || state.next || Object.keys(wishes.fields).length;
      const isSubscribed = (state.endpoint || wishes.subscribe) && Notification.permission === "granted";
      let device = null;
      try {
        if (hasNews && isSubscribed) device = await this.#register(state, wishes);
      } catch (error) {
        await this.#recover(error, state, wishes);
        renew = true;
        continue;
      }
      await this.#sendDeclined();
      return device;
    }
  }

  async #sendLeaving(state, { signOut, unsubscribe }) {
    const subscription = await this.#existingSubscription();
    if (unsubscribe) await subscription?.unsubscribe();
    // What the leaving user turned off goes to her record if it can. If not, it is kept for this browser.
    await this.#sendDeclined(({ user }) => user && user === state.user).catch((error) => this.#report(error));
    for (const installation of secretsOf(state)) {
      if (signOut) await this.#call("POST", "devices/sign_out", { installation });
      if (unsubscribe) await this.#call("POST", "devices/unregister", { installation });
    }
    // A subscription that came by import is signed out only when it is named. 409 means that it is another's.
    if (signOut && subscription) {
      const body = { installation: state.installation ?? newSecret(), token: subscription.endpoint };
      await this.#call("POST", "devices/sign_out", body)
        .catch((error) => [409, 422].includes(error.status) ? console.warn("Martlet:", error) : Promise.reject(error));
    }
    const gone = unsubscribe && { endpoint: undefined, tried: undefined, next: undefined };
    await save("state", { user: undefined, topics: undefined, nextFor: undefined, ...gone });
    await save("wishes", { ...(signOut && { signOut: false }), ...(unsubscribe && { unsubscribe: false }) });
  }

  /** After a refused registration, gives up what was refused. If that cannot help, sends each "no" alone, and throws. */
  async #recover(error, state, { fields, user }) {
    if (!isFinal(error) && error.status !== 429) throw error;
    const blamed = blamedFields(error, fields);
    // A user whom this script never heard of may be signed in, and must not stay because the next one has failed.
    const signOut = fields.user_token && user !== state.user && (blamed.includes("user_token") || !blamed.length);
    await edit("wishes", (wishes) => {
      for (const name of blamed) giveUp(wishes, name, fields[name], state.topics);
      if (signOut) wishes.signOut = true;
      if (!blamed.length && isFinal(error)) wishes.subscribe = false;
    });
    if (blamed.length) return this.#report(error);
    if (signOut) await this.#sendLeaving(await load("state"), { signOut });
    const subscription = fields.opted_out === true && state.endpoint && await this.#existingSubscription();
    if (subscription) await this.#post(subscription, { opted_out: true });
    await this.#sendDeclined();
    throw error;
  }

  /** Sends the saved choices that are due, each alone, so that an unknown purpose does not hold up the others. */
  async #sendDeclined(isDue = () => true) {
    const [state, wishes] = [await load("state"), await load("wishes")];
    if (!state.endpoint || state.next) return;
    // A choice that was made after a sign-in waits for that sign-in, and any choice waits for an earlier sign-out.
    const mustWait = ({ user }) =>
      !(user && user === state.user) && (wishes.signOut || (wishes.fields.user_token && user === wishes.user));
    for (const choice of wishes.declined.filter((each) => isDue(each) && !mustWait(each))) {
      const body = { installation: state.installation, preferences: { [choice.purpose]: false } };
      await this.#call("POST", "preferences", body)
        .catch((error) => isFinal(error) && error.status !== 401 ? this.#report(error) : Promise.reject(error));
      await edit("wishes", (now) => now.declined = now.declined.filter((other) => !isSame(other, choice)));
    }
  }

  async #register(state, wishes) {
    const { public_key: publicKey } = await this.#call("GET", "webpush");
    const subscription = await this.#subscription(publicKey);
    // A secret is kept before the gateway hears of it, since without it the device could not be reached again.
    const installation = state.installation ?? newSecret();
    await save("state", { api: this.#api, key: this.#key, publicKey, installation });
    const { timeZone } = Intl.DateTimeFormat().resolvedOptions();
    const { user_token: userToken } = wishes.fields;
    if (userToken && wishes.user !== state.user && userToken !== state.nextFor) {
      await this.#replaceSecret(subscription, wishes);
    }
    const profile = { locale: navigator.language, time_zone: timeZone };
    const device = await this.#post(subscription, { ...profile, ...wishes.fields });
    if (device.status !== "retired") return device;
    // The push service has called this subscription gone, which the browser has not noticed.
    await subscription.unsubscribe();
    return this.#post(await this.#subscription(publicKey), {});
  }

  /** Makes the secret for a new user, so that whoever knew the last one has no power over her. */
  async #replaceSecret(subscription, wishes) {
    const { next, endpoint } = await load("state");
    const isEarlier = ({ user }) => user !== wishes.user;
    // The gateway takes one previous secret, so an earlier change is finished first. Choices need a device too.
    if (next || (!endpoint && wishes.declined.some(isEarlier))) {
      // With 409 the subscription is another installation's, and only the user token can take it over.
      await this.#post(subscription, {}).catch((error) => error.status === 409 || Promise.reject(error));
    }
    await this.#sendDeclined(isEarlier);
    await save("state", { next: newSecret(), nextFor: wishes.fields.user_token });
  }

  /** Registers under the newest secret, and saves the outcome. */
  async #post(subscription, fields) {
    const { endpoint } = subscription;
    const state = await edit("state", (state) => state.tried = [...new Set(state.tried).add(endpoint)]);
    const installation = state.next ?? state.installation;
    const body = { provider: "webpush", subscription, user_visible_only: true, ...fields, installation };
    if (state.next) body.previous_installation = state.installation;
    let device;
    for (
      const previous of [
        state.endpoint,
        ...state.tried.filter((one) => one !== endpoint && one !== state.endpoint),
      ]
    ) {
      device = await this.#call("POST", "devices", { ...body, previous_token: previous });
    }
    await save("state", {
      installation,
      next: undefined,
      nextFor: undefined,
      endpoint,
      tried: undefined,
      topics: fields.topics ?? state.topics,
      user: fields.user_token ? subjectOf(fields.user_token) : state.user,
    });
    // What the site has set anew while the call was under way is still to be sent.
    await edit("wishes", (wishes) => {
      if (wishes.signOut || wishes.unsubscribe) return;
      wishes.subscribe = false;
      for (const name in fields) if (isSame(wishes.fields[name], fields[name])) delete wishes.fields[name];
    });
    return device;
  }

  /** It waits for no promise and needs no network, since a sign-out depends on it. */
  async #existingSubscription() {
    const given = await Promise.race([this.#worker, undefined]).catch(() => undefined);
    if (given?.pushManager) return given.pushManager.getSubscription();
    const { own, other } = await findRegistrations(given);
    return (own ?? other)?.pushManager.getSubscription();
  }

  async #subscription(publicKey) {
    const registration = await registrationOf(await this.#worker);
    while (!registration.active) {
      const worker = registration.installing ?? registration.waiting;
      if (!worker) throw new MartletError("unsupported", "The site's service worker failed to install.");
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
      // A call that hung would keep the lock, and so hold up a sign-out in every tab.
      signal: AbortSignal.timeout?.(30_000),
    });
    if (response.ok) return response.status === 204 ? null : response.json();
    // A proxy's error is no JSON.
    const { code, detail, pointer } = await response.json().catch(() => ({}));
    throw new MartletError(code, detail ?? `The gateway answered ${response.status}.`, response.status, pointer);
  }
}
