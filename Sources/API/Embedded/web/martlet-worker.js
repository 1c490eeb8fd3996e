// For a site's service worker to import: it shows Martlet's pushes, opens their links, reports receipts, follows a
// changed subscription, and sends a sign-out that a page could not. The braces keep its names out of the site's own.
{
  /** Reads a record that martlet.js describes, and lets `change` alter it. A classic worker cannot import that module. */
  const edit = (name, change) =>
    new Promise((resolve, reject) => {
      const opening = indexedDB.open("martlet", 1);
      opening.onupgradeneeded = () => opening.result.createObjectStore("state");
      opening.onerror = () => reject(opening.error);
      opening.onsuccess = () => {
        const transaction = opening.result.transaction("state", "readwrite");
        const store = transaction.objectStore("state");
        const reading = store.get(name);
        reading.onsuccess = () => {
          const record = reading.result ?? {};
          change?.(record);
          if (change) store.put(record, name);
          transaction.oncomplete = () => resolve(record);
        };
        transaction.onabort = () => reject(transaction.error);
        opening.result.close();
      };
    });
  const load = (name) => edit(name);
  const save = (name, values) => edit(name, (record) => Object.assign(record, values));
  const secretsOf = (state) => [state.installation, state.next].filter(Boolean);

  const post = async ({ api, key }, route, body) => {
    const response = await fetch(`${api}/${route}`, {
      method: "POST",
      headers: { authorization: `Bearer ${key}`, "content-type": "application/json" },
      body: JSON.stringify(body),
      signal: AbortSignal.timeout?.(30_000),
    });
    const { ok, status } = response;
    if (ok || (status === 409 && route === "devices/sign_out")) return;
    throw Object.assign(new Error(`Martlet answered ${status} to ${route}: ${await response.text()}`), { status });
  };

  /** Saves a receipt, and sends all that are saved. A failure must not make the browser think that the push failed. */
  const report = async (event, data) => {
    if (!data?.martlet?.id) return;
    try {
      const state = await load("state");
      const add = (saved) => saved.unsent = [[event, data.martlet.id], ...saved.unsent ?? []].slice(0, 100);
      for (const receipt of (await edit("receipts", add)).unsent) {
        // The gateway ignores the secret that does not hold the subscription.
        for (const installation of secretsOf(state)) {
          await post(state, "receipts", { installation, event: receipt[0], notification_id: receipt[1] })
            .catch((error) => [404, 422].includes(error.status) ? console.warn(error) : Promise.reject(error));
        }
        await edit("receipts", (saved) => saved.unsent = saved.unsent.filter((other) => `${other}` !== `${receipt}`));
      }
    } catch (error) {
      console.warn(error);
    }
  };

  /** Registers, and so finishes a change of secret that a page began. The lock must be held. */
  const register = async (subscription, fields) => {
    const { endpoint } = subscription;
    const state = await edit("state", (state) => state.tried = [...new Set(state.tried).add(endpoint)]);
    const installation = state.next ?? state.installation;
    const body = { provider: "webpush", subscription, user_visible_only: true, ...fields, installation };
    if (state.next) body.previous_installation = state.installation;
    for (
      const previous of [
        state.endpoint,
        ...state.tried.filter((one) => one !== endpoint && one !== state.endpoint),
      ]
    ) {
      await post(state, "devices", { ...body, previous_token: previous });
    }
    await save("state", { installation, next: undefined, nextFor: undefined, endpoint, tried: undefined });
  };

  /** Sends the purposes that the present person turned off. Any others are left to the next page. */
  const sendDeclined = async (state, { declined = [], signOut }) => {
    if (state.next || (signOut && !state.user)) return;
    for (const { purpose, user } of declined.filter(({ user }) => user === state.user)) {
      await post(state, "preferences", { installation: state.installation, preferences: { [purpose]: false } });
      await edit("wishes", (wishes) => {
        wishes.declined = wishes.declined.filter((other) => other.purpose !== purpose || other.user !== user);
      });
    }
  };

  /** Sends each "no" that a page saved and could not send, since no page may open again. The lock must be held. */
  const catchUp = async () => {
    const [state, wishes] = [await load("state"), await load("wishes")];
    if (!state.installation) return;
    const subscription = await registration.pushManager.getSubscription();
    if (wishes.unsubscribe) await subscription?.unsubscribe();
    await sendDeclined(state, wishes).catch(console.warn);
    if (wishes.signOut) {
      // With 409 the subscription is another's, and the installation is signed out all the same.
      const token = subscription?.endpoint;
      for (const installation of secretsOf(state)) await post(state, "devices/sign_out", { installation, token });
      await save("state", { user: undefined, topics: undefined, nextFor: undefined });
      await save("wishes", { signOut: false });
    }
    if (wishes.fields?.opted_out === true && subscription && !wishes.unsubscribe) {
      await register(subscription, { opted_out: true });
    }
  };

  /** Nothing for a push that is not a declarative message, which is left to the site's own handler. */
  const declarationIn = (event) => {
    try {
      const message = event.data?.json();
      return message?.web_push === 8030 ? message : undefined;
    } catch {
      return undefined;
    }
  };

  const show = async ({ notification, app_badge: badge }) => {
    // The links travel in `data`, since a browser that knows `navigate` would open it without telling the worker.
    // They lose the mark by which a page would report the click, since the worker does that.
    const { title, navigate, actions = [], data, ...options } = notification;
    const links = Object.fromEntries(
      [{ action: "", navigate }, ...actions].map((
        one,
      ) => [one.action, one.navigate?.replace(/[?&#]martlet_opened=\w+/, "")]),
    );
    await registration.showNotification(title, {
      ...options,
      actions: actions.map(({ action, title, icon }) => ({ action, title, icon })),
      data: { ...data, martlet: { ...data?.martlet, links } },
    });
    await Promise.all([
      report("received", data),
      badge === undefined || navigator.setAppBadge?.(badge).catch(console.warn),
    ]);
  };

  const open = async (link) => {
    if (!link) return;
    const windows = await clients.matchAll({ type: "window", includeUncontrolled: true });
    await (windows.find(({ url }) => url === link)?.focus() ?? clients.openWindow(link));
  };

  const anonymous = { title: location.hostname, navigate: `${location.origin}/`, tag: "martlet", silent: true };

  const receive = async (declaration, shownByBrowser) => {
    // A store that cannot be read must not keep pushes from showing.
    const [state, wishes] = await Promise.all([load("state"), load("wishes")]).catch((error) => {
      console.warn(error);
      return [{}, {}];
    });
    // The push may be for the user who has left. Browsers end the subscription of a site that shows nothing at all.
    const mustHide = wishes.signOut && state.installation && (declaration || shownByBrowser);
    if (mustHide) await show({ notification: anonymous });
    else if (declaration) await show(declaration);
    else await report("received", shownByBrowser?.data);
    await navigator.locks.request("martlet", catchUp).catch(console.warn);
  };

  const resubscribe = async () => {
    // If this fails, so does the rest: a new subscription must not be given to a user who has signed out.
    await catchUp();
    const [state, wishes] = [await load("state"), await load("wishes")];
    if (!state.endpoint || wishes.unsubscribe) return;
    const options = { userVisibleOnly: true, applicationServerKey: state.publicKey };
    const optOut = wishes.fields?.opted_out === true && { opted_out: true };
    await register(await registration.pushManager.subscribe(options), optOut);
  };

  // A browser that shows declarative messages by itself passes the notification, and no data.
  addEventListener("push", (event) => event.waitUntil(receive(declarationIn(event), event.notification)));

  addEventListener("notificationclick", (event) => {
    const { data } = event.notification;
    if (!data?.martlet) return;
    event.notification.close();
    event.waitUntil(Promise.all([report("opened", data), open(data.martlet.links?.[event.action ?? ""])]));
  });

  addEventListener("pushsubscriptionchange", (event) => {
    event.waitUntil(navigator.locks.request("martlet", resubscribe));
  });
}
