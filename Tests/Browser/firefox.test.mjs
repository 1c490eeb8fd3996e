// Web Push in a real Firefox, through the gateway's own two scripts. Run it with `make test-browser`, which gives it a
// network that has only loopback.
import { spawn } from "node:child_process";
import { EventEmitter, once } from "node:events";
import fs from "node:fs";
import http from "node:http";
import os from "node:os";
import path from "node:path";
import { json } from "node:stream/consumers";
import { test } from "node:test";
import { addWebPush } from "../Acceptance/lib/webpush.mjs";
import { assert, CLIENT_KEY, until, userToken, withoutProxies, World } from "../Acceptance/lib/world.mjs";
import { MozillaStandIn } from "./push-service.mjs";

/** The page runs each expression that the test gives it, and posts the outcome. */
const page = (gateway) =>
  `<!DOCTYPE html><meta charset="utf-8"><script type="module">
  import { Martlet } from "${gateway.url}/martlet.js";
  const martlet = new Martlet({ app: "shop", clientKey: "${CLIENT_KEY}" });
  const shown = async () => (await (await navigator.serviceWorker.ready).getNotifications())
    .map(({ title, body, tag, data }) => ({ title, body, tag, data }));
  for (let outcome = {};;) {
    const expression = await (await fetch("/next", { method: "POST", body: JSON.stringify(outcome) })).text();
    outcome = await (async () => ({ value: await eval(expression) }))().catch((error) => ({ error: String(error) }));
  }
  </script>`;

/** The site's own part stands in for a click, which nobody can make in a headless browser. */
const worker = (gateway) =>
  `importScripts("${gateway.url}/martlet-worker.js");
  clients.openWindow = (link) => fetch("/opened", { method: "POST", body: JSON.stringify(link) });
  addEventListener("message", async () => {
    const [notification] = await registration.getNotifications();
    const event = new NotificationEvent("notificationclick", { notification });
    event.waitUntil = () => {};
    dispatchEvent(event);
  });`;

/** A site on another origin than the gateway's. */
class Site {
  #events = new EventEmitter();
  #waiting;
  opened = [];

  static async start(t) {
    const site = new Site();
    const server = http.createServer((request, response) => site.#serve(request, response));
    await once(server.listen(0, "127.0.0.1"), "listening");
    t.after(() => server.close().closeAllConnections());
    site.origin = `http://127.0.0.1:${server.address().port}`;
    return site;
  }

  async evaluate(expression) {
    if (!this.#waiting) await once(this.#events, "outcome");
    this.#waiting.end(expression);
    this.#waiting = undefined;
    const [{ value, error }] = await once(this.#events, "outcome");
    assert.equal(error, undefined, expression);
    return value;
  }

  async #serve(request, response) {
    if (request.url === "/next") {
      const outcome = await json(request);
      this.#waiting = response;
      this.#events.emit("outcome", outcome);
    } else if (request.url === "/opened") {
      this.opened.push(await json(request));
      response.end();
    } else {
      const [type, text] = request.url === "/sw.js" ? ["text/javascript", worker] : ["text/html", page];
      response.writeHead(200, { "content-type": type }).end(text(this.gateway));
    }
  }
}

function startFirefox(t, url, socketURL) {
  const profile = fs.mkdtempSync(path.join(os.tmpdir(), "martlet-firefox-"));
  const preferences = {
    "dom.push.serverURL": socketURL,
    "dom.push.testing.allowInsecureServerURL": true,
    "dom.push.retryBaseInterval": 300,
    "permissions.default.desktop-notification": 1,
    "alerts.useSystemBackend": false,
    "network.manage-offline-status": false,
    "network.dns.disabled": true,
    "intl.accept_languages": "fr-CA",
  };
  fs.writeFileSync(
    path.join(profile, "user.js"),
    Object.entries(preferences).map(([name, value]) => `user_pref("${name}", ${JSON.stringify(value)});\n`).join(""),
  );
  const firefox = spawn("firefox-esr", ["--headless", "--no-remote", "--profile", profile, url], {
    env: { ...withoutProxies(), HOME: profile },
    stdio: "ignore",
  });
  const exited = once(firefox, "exit");
  t.after(async () => {
    firefox.kill();
    await exited;
    fs.rmSync(profile, { recursive: true, maxRetries: 10 });
  });
}

test("Firefox subscribes, shows a push, reports it, and keeps its device", { timeout: 240_000 }, async (t) => {
  assert.deepEqual(Object.keys(os.networkInterfaces()), ["lo"], "Firefox must not be able to reach its vendor.");
  const [world, site] = [await World.create(t), await Site.start(t)];
  const service = await MozillaStandIn.start(t, world.tls);
  addWebPush(world);
  Object.assign(world.config.apps.shop, { client_topics: ["news"], purposes: { offers: {} } });
  world.config.apps.shop.webpush.origins = [site.origin];
  const gateway = site.gateway = await world.start();
  startFirefox(t, site.origin, service.socketURL);
  await service.connected;

  const device = async () => (await gateway.list("devices"))[0];
  const shown = (title) =>
    until(
      `"${title}" to be shown`,
      async () => (await site.evaluate("shown()")).find((one) => one.title === title),
      60,
    );
  const toHer = { to: { users: ["ana"] }, collapse_id: "order" };

  assert.equal(await site.evaluate(`martlet.signIn("${userToken({ sub: "ana" })}")`), null);
  const { id } = await site.evaluate("martlet.subscribe()");
  await site.evaluate('martlet.setTopics(["news"])');
  const { user, topics, locale, token: firstEndpoint } = await device();
  assert.deepEqual([user, topics, locale], ["ana", ["news"], "fr-CA"]);

  const localized = { fr: { title: "Payé", body: "Merci <b>🎉</b>" } };
  const sent = await gateway.send({
    ...toHer,
    title: "Paid",
    localized,
    link: "/orders/7",
    data: { order: 7 },
    track: true,
  });
  const { body, tag, data } = await shown("Payé");
  assert.deepEqual([body, tag, data.order], ["Merci <b>🎉</b>", "order", 7]);
  const counted = (name) =>
    until(`the receipt: ${name}`, async () => (await gateway.get(`notifications/${sent.id}`)).receipts[name] === 1);
  await counted("received");
  await site.evaluate('navigator.serviceWorker.ready.then(({ active }) => active.postMessage("click"))');
  await counted("opened");
  assert.equal(await until("the link to open", () => site.opened[0]), `${site.origin}/orders/7`);

  service.forget();
  await until("the new subscription", async () => (await device()).token !== firstEndpoint, 60);
  assert.deepEqual((await gateway.list("devices")).map((one) => [one.id, one.user]), [[id, "ana"]]);
  await gateway.send({ ...toHer, title: "Shipped" });
  await shown("Shipped");

  await site.evaluate("martlet.preferences({ preferences: { offers: false } })");
  assert.equal((await gateway.send({ ...toHer, title: "Sale", purpose: "offers" })).deliveries[0].reason, "OptedOut");
  await site.evaluate("martlet.signOut()");
  assert.equal((await device()).user, null);
  await site.evaluate("martlet.unsubscribe()");
  assert.deepEqual([await site.evaluate("martlet.refresh()"), await gateway.list("devices")], [null, []]);
});
