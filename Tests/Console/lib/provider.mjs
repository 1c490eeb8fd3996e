// A console at which staff sign in through an OpenID provider that is not ours: oidc-provider-mock.
import os from "node:os";
import { currentUser, Daemon } from "../../Acceptance/lib/daemon.mjs";
import { simulatedWorld } from "../../Acceptance/lib/simulator.mjs";
import { freePort, Gateway } from "../../Acceptance/lib/world.mjs";
import { launch } from "./launch.mjs";
import { OIDC_PROVIDER_MOCK } from "./python.mjs";

export const ANA = "ana@shop.example";
export const BOB = "bob@shop.example";
const PEOPLE = [
  { sub: "ana", email: ANA, email_verified: true, groups: ["marketing"] },
  { sub: "bob", email: BOB, email_verified: true, groups: ["marketing"] },
  { sub: "ivo", email: "ivo@shop.example", email_verified: true, groups: ["interns"] },
];

/** Returns the issuer. It is at localhost and the gateway at 127.0.0.1, so the browser treats them as two sites. */
async function startProvider(t) {
  const port = await freePort();
  const people = PEOPLE.flatMap((claims) => ["--user-claims", JSON.stringify(claims)]);
  // Python may be installed in a home folder that no other user can read.
  const daemon = new Daemon(t, "oidc-provider-mock", "SIGKILL", os.tmpdir(), currentUser());
  await daemon.start(
    OIDC_PROVIDER_MOCK,
    ["--port", String(port), "--require-nonce", "true", ...people],
    () => fetch(`http://127.0.0.1:${port}/jwks`),
  );
  return `http://localhost:${port}`;
}

async function startGateway(t, issuer) {
  const [{ world }, port] = [await simulatedWorld(t), await freePort()];
  world.config.oidc = {
    issuer,
    client_id: "martlet",
    client_secret: "made-up-secret-0123456789",
    url: `http://127.0.0.1:${port}`,
    roles: { marketing: { claim: "groups", value: "marketing", scopes: ["send", "read", "lists"] } },
  };
  return world.adopt(new Gateway(["serve", "--config", world.writeConfig(port)], port));
}

/** Like `launch`, with a provider at which Ana and Bob have a role, and Ivo has none. */
export async function launchWithProvider(t) {
  const issuer = await startProvider(t);
  const isProviders = (url) => url.startsWith(`${issuer}/`) || url.endsWith("/pico.min.css");
  const launched = await launch(t, () => startGateway(t, issuer), isProviders);
  // The provider's page asks a CDN for its style sheet. Nothing may leave this machine.
  const isRemote = ({ hostname }) => !["localhost", "127.0.0.1"].includes(hostname);
  await launched.page.context().route(isRemote, (route) => route.abort());
  return launched;
}

/** Goes from the console's sign-in page to the provider, and presses the button `name` there. */
export async function signInAs(ui, name) {
  await ui.button("Sign in").click();
  await ui.button(name).first().click();
}
