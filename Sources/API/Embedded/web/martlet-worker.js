// For a site's service worker to import: it shows Martlet's pushes, opens their links, reports receipts, and follows a
// changed subscription. The braces keep its names out of the site's own.
{
  /** Runs one request on the store that martlet.js fills. A classic worker cannot import that module. */
  const withStore = (request) =>
    new Promise((resolve, reject) => {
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
  const load = async () => await withStore((store) => store.get("state")) ?? {};

  const post = async ({ api, key, installation }, route, body) => {
    const response = await fetch(`${api}/${route}`, {
      method: "POST",
      headers: { authorization: `Bearer ${key}`, "content-type": "application/json" },
      body: JSON.stringify({ ...body, installation }),
    });
    if (!response.ok) throw new Error(`Martlet answered ${response.status} to ${route}: ${await response.text()}`);
  };

  /** A lost receipt must not make the browser think that the push has failed. */
  const report = async (event, data) => {
    if (!data?.martlet?.id) return;
    try {
      await post(await load(), "receipts", { event, notification_id: data.martlet.id });
    } catch (error) {
      console.warn(error);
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
    const { title, navigate, actions = [], data, ...options } = notification;
    const links = Object.fromEntries([["", navigate], ...actions.map((button) => [button.action, button.navigate])]);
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

  const resubscribe = async () => {
    const state = await load();
    if (!state.endpoint) return;
    const subscription = await registration.pushManager.subscribe({
      userVisibleOnly: true,
      applicationServerKey: state.publicKey,
    });
    await post(state, "devices", { provider: "webpush", subscription, previous_token: state.endpoint });
    await withStore((store) => store.put({ ...state, endpoint: subscription.endpoint }, "state"));
  };

  addEventListener("push", (event) => {
    const declaration = declarationIn(event);
    // A browser that shows declarative messages by itself passes the notification, and no data.
    event.waitUntil(declaration ? show(declaration) : report("received", event.notification?.data));
  });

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
