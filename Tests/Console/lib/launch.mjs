// Gives a test a gateway of its own and a page in headless Chromium. Run the tests with `make test-console`.
import { execFileSync } from "node:child_process";
import { after } from "node:test";
import { assert } from "../../Acceptance/lib/world.mjs";
import { ConsolePage } from "./console-page.mjs";
import { dev } from "./gateways.mjs";
import { watch } from "./guard.mjs";
import { chromium } from "./python.mjs";

const executablePath = execFileSync("sh", ["-c", "command -v chromium"], { encoding: "utf8" }).trim();
const browser = await chromium.launch({ executablePath, args: ["--no-proxy-server"] });
after(() => browser.close());

/**
 * `start(t)` starts the gateway. The test fails on any script error, CSP report or request to another origin, except
 * for the URLs that `isExpected` accepts.
 */
export async function launch(t, start = dev, isExpected = () => false) {
  const context = await browser.newContext({
    locale: "en-US",
    timezoneId: "Asia/Tokyo",
    viewport: { width: 1200, height: 900 },
  });
  const page = await context.newPage();
  const listFaults = watch(page, (url) => url.includes(`${gateway.url}/`) || isExpected(url));
  let faults;
  // Hooks run in order until one throws, so the page closes before its gateway stops, and the verdict comes last.
  t.after(async () => {
    faults = await listFaults();
    await context.close();
  });
  const gateway = await start(t);
  t.after(() => assert.deepEqual(faults, []));
  return { page, ui: new ConsolePage(page, gateway), gateway };
}
