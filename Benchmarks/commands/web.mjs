// What a Web Push fan-out costs beside its bare cryptography, and how much it delays small sends to APNs.
import { createECDH, randomBytes } from "node:crypto";
import { addWebPush } from "../../Tests/Acceptance/lib/webpush.mjs";
import { range } from "../../Tests/Acceptance/lib/world.mjs";
import { fanOut, measureCost } from "../lib/cost.mjs";
import { formatCost, median, round } from "../lib/figures.mjs";
import { CONTENT, importFile, importNumberedUsers } from "../lib/installation.mjs";
import { Probe } from "../lib/probe.mjs";
import { compile } from "../lib/programs.mjs";
import { Rig } from "../lib/rig.mjs";
import { watchHeap } from "../lib/usage.mjs";

const TO_BROWSERS = { to: { topics: ["browsers"] }, ...CONTENT };
const TO_PHONES = { to: { all: true }, where: { providers: ["apns"] }, ...CONTENT };
/** A plain fan-out is several times as fast, so it needs more devices to last as long. */
const PHONES_PER_BROWSER = 4;

/** The sink takes any POST, so it serves as their push service too. Endpoints are as long as Google's. */
function importBrowsers(rig, gateway, count) {
  const rows = range(count).map(() => {
    const endpoint = `https://localhost:${rig.sink.port}/fcm/send/${randomBytes(114).toString("base64url")}`;
    return `${endpoint},${createECDH("prime256v1").generateKeys("base64url")},${
      randomBytes(16).toString("base64url")
    },browsers\n`;
  });
  return importFile(rig, gateway, rig.world.write("browsers.csv", `endpoint,p256dh,auth,topics\n${rows.join("")}`));
}

async function cost({ scope, rig, gateway, browsers, rounds }) {
  const program = await compile(scope, "bare-crypto", rig.world.dir);
  const ratios = [];
  while (ratios.length < rounds) {
    const bare = Number(await rig.run(program, [Math.ceil(browsers / 2)]));
    const whole = await measureCost(
      rig,
      { gateways: [gateway], pushes: browsers },
      () => fanOut(gateway, TO_BROWSERS, browsers),
    );
    console.log(`fan-out ${formatCost(whole)} | bare cryptography ${bare.toFixed(1)} µs`);
    ratios.push(whole.microseconds / bare);
  }
  return { cost: round(median(ratios), 2) };
}

async function beside({ gateway, browsers, probe }) {
  const web = await probe.percentileDuring("web", () => fanOut(gateway, TO_BROWSERS, browsers));
  const plain = await probe.percentileDuring("plain", () => fanOut(gateway, TO_PHONES, browsers * PHONES_PER_BROWSER));
  return { beside: round(web / plain, 2) };
}

export const web = {
  name: "web",
  description: "What Web Push costs. Every browser has keys of its own, and all use one push service.",
  workloads: {
    cost: { summary: "A fan-out's CPU time for each push, over that of its bare cryptography.", run: cost },
    beside: {
      summary: "The 95th percentile of small APNs sends beside it, over that beside a plain one.",
      run: beside,
    },
  },
  options: {
    browsers: { summary: "Subscriptions to import.", usual: 100_000, tiny: 250, least: 250 },
    rounds: { summary: "Rounds of cost.", usual: 3, tiny: 1 },
  },

  async run(scope, { browsers, rounds }, workloads) {
    const rig = await Rig.create(scope);
    addWebPush(rig.world);
    const importer = await rig.startGateway();
    await importNumberedUsers(rig, importer, browsers * PHONES_PER_BROWSER);
    await importBrowsers(rig, importer, browsers);
    // The heap of the import is not that of sending.
    await importer.stop("SIGTERM");
    const gateway = await rig.startGateway();
    const peakHeap = watchHeap(scope, [gateway]);
    const bench = { scope, rig, gateway, browsers, rounds, probe: new Probe(scope, gateway) };
    const figures = {};
    for (const name of workloads) Object.assign(figures, await this.workloads[name].run(bench));
    return { ...figures, heap_mib: peakHeap() };
  },
};
