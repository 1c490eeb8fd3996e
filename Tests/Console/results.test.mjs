// Results: trying two texts, and opens and opt-outs in the list of campaigns and on the overview.
import { test } from "node:test";
import { ids, putList } from "../Acceptance/lib/lists.mjs";
import { importDevices, iso } from "../Acceptance/lib/trouble.mjs";
import { assert } from "../Acceptance/lib/world.mjs";
import { expect } from "./lib/expect.mjs";
import { serve } from "./lib/gateways.mjs";
import { MARKUP } from "./lib/guard.mjs";
import { launch } from "./lib/launch.mjs";

const USERS = ids(100).sort();
const withOffers = serve({ app: { purposes: { offers: {} } } });

const usersOf = (deliveries) => deliveries.map(({ user }) => user).sort();

async function writeTwoTexts(ui) {
  await ui.choice("Purpose").selectOption("offers");
  await ui.box("Title").fill("Plain");
  await ui.box("Second title").fill(MARKUP);
}

/** Returns the notifications of texts A and B. */
async function sendTwoTexts(ui, answer = "Send") {
  await ui.button(`${answer}…`).click();
  await ui.answer(answer);
  await expect(ui.card("Which did better?")).toBeVisible();
  return Promise.all(["Text A", "Text B"].map(async (name) => {
    const address = await ui.link(name).getAttribute("href");
    return ui.gateway.get(`notifications/${address.split("/").at(-1)}`);
  }));
}

/** The deliveries that were accepted, once the notification's page says that it has finished. */
async function reached(ui, { id }) {
  await ui.go(`notifications/${id}`);
  await expect(ui.page.locator(".meter")).toHaveText("Finished");
  return ui.gateway.list(`deliveries?notification=${id}&status=accepted`);
}

async function reportOpens(gateway, deliveries) {
  for (const { device_id, notification_id } of deliveries) {
    await gateway.expect(204, "POST", "receipts", { device_id, notification_id, event: "opened" });
  }
}

test("send this list two texts, see which did better, and take one back", async (t) => {
  const { page, ui, gateway } = await launch(t, withOffers);
  await importDevices(gateway, 110);
  await putList(gateway, "vip", USERS);
  await ui.open();
  await ui.tab("Lists");
  await ui.link("Try two texts").click();
  await writeTwoTexts(ui);
  await expect(page.getByLabel("iOS preview")).toContainText(MARKUP);
  const [a, b] = await sendTwoTexts(ui);
  const [gotA, gotB] = [await reached(ui, a), await reached(ui, b)];
  assert.deepEqual(usersOf([...gotA, ...gotB]), USERS);

  await reportOpens(gateway, gotB);
  await gateway.expect(200, "PATCH", `users/${gotA[0].user}`, { preferences: { offers: false } });
  await expect(ui.card("Funnel").getByRole("listitem").last()).toHaveText(`Opened${gotB.length}100%`);
  await ui.link("Compare the two texts").click();
  await expect(ui.card("Which did better?").getByRole("listitem")).toContainText([
    "Text B was opened more often.",
    "too few opt-outs to tell",
    "It is early.",
  ]);
  await expect(ui.card("Text B")).toContainText(`Opened100%${gotB.length}`);
  await expect(ui.link("Send to the rest")).toHaveCount(0);
  await ui.picture("two-texts");

  await ui.card("Text A").getByRole("button", { name: "Recall…" }).click();
  await expect(page.getByRole("dialog")).toContainText("Plain");
  await ui.answer("Recall");
  await expect(page.locator(".badge")).toHaveText(["recalled", "done"]);
  await ui.tab("Campaigns");
  await page.getByRole("row").filter({ hasText: "Plain" }).getByRole("link", { name: "Compare" }).click();
  await expect(ui.card("Which did better?")).toContainText("A text was recalled");
});

test("the rest get the chosen text, and a copy is no part of the trial", async (t) => {
  const { page, ui, gateway } = await launch(t, withOffers);
  await importDevices(gateway, 100);
  await ui.open("compose?audience=all");
  await page.getByLabel("Try two texts").check();
  await writeTwoTexts(ui);
  await ui.choice("Each text goes to").selectOption("25%");
  await expect(page.getByRole("status")).toHaveText("Each text reaches about 25 of 100 devices.");
  const [a, b] = await sendTwoTexts(ui);
  await ui.card("Text B").getByRole("link", { name: "Send to the rest" }).click();
  await ui.button("Send…").click();
  await expect(ui.fact("To")).toHaveText("A random 50% of everyone");
  await ui.answer("Send");
  const rest = await ui.shownNotification();
  assert.deepEqual([rest.title, rest.label], [MARKUP, a.label]);
  assert.deepEqual(usersOf([...await reached(ui, a), ...await reached(ui, b), ...await reached(ui, rest)]), USERS);

  await ui.link("Compare the two texts").click();
  await expect(page.getByText(`The rest get ${MARKUP}.`)).toBeVisible();
  await expect(ui.link("Send to the rest")).toHaveCount(0);

  await ui.go(`compose?copy=${a.id}`);
  await page.getByLabel("Try two texts").check();
  await writeTwoTexts(ui);
  const [again] = await sendTwoTexts(ui);
  assert.notEqual(again.request.where.percentile.seed, a.request.where.percentile.seed);
});

test("a scheduled text is edited within its trial", async (t) => {
  const { page, ui } = await launch(t, withOffers);
  await ui.open("compose?audience=all&texts=2");
  await writeTwoTexts(ui);
  await ui.choice("Start").selectOption("later");
  await page.getByLabel("Date and time").fill(iso(Date.now() + 2e8).slice(0, 16));
  const [, b] = await sendTwoTexts(ui, "Schedule");
  await ui.card("Text B").getByRole("link", { name: "Edit" }).click();
  await ui.box("Title").fill("Mended");
  await ui.button("Schedule…").click();
  await ui.answer("Schedule");
  assert.deepEqual((await ui.shownNotification()).request, { ...b.request, title: "Mended" });
  await ui.link("Compare the two texts").click();
  await expect(page.locator(".mockup strong")).toHaveText(["Plain", "Mended"]);
});

test("a range does not start at a fraction of a person", async (t) => {
  const { page, ui } = await launch(t, withOffers);
  await ui.open();
  const pair = [
    { counts: { accepted: 509 }, receipts: { opened: 45 }, opt_outs: 2 },
    { counts: { accepted: 521 }, receipts: { opened: 90 }, opt_outs: 9 },
  ];
  const findings = await page.evaluate(
    async (pair) => (await import("/console/trial-findings.js")).trialFindings(pair, 0),
    pair,
  );
  assert.equal(findings.length, 3);
  const [opens, optOuts] = findings;
  assert.match(opens.detail, /expect 43 to 130 more opens/);
  assert.match(optOuts.detail, /expect up to 29 more opt-outs/);
});

test("a trial that cannot be fair is refused", async (t) => {
  const { page, ui } = await launch(t, withOffers);
  await ui.open("compose?audience=all&texts=2");
  await ui.box("Title").fill("Plain");
  await ui.button("Send…").click();
  await ui.expectRefusal("Write text B.");
  await ui.box("Second title").fill("Fancy");
  await ui.button("Add a language").first().click();
  await ui.box("Language").fill("fr");
  await ui.button("Send…").click();
  await ui.expectRefusal("Give both texts the same languages");
  await ui.button("Remove language").click();
  await ui.choice("Send to").selectOption("tokens");
  await page.getByLabel("Recipients").fill("c".repeat(64));
  await ui.button("Send…").click();
  await ui.expectRefusal("cannot be tried on tokens");
  await ui.addCondition("Percentile", "is below", "10");
  await ui.button("Send…").click();
  await ui.expectRefusal("Remove the condition on Percentile");
});

test("a text that was refused is added without repeating the other", async (t) => {
  const { page, ui, gateway } = await launch(t, withOffers);
  async function refuseB(route) {
    const { notifications } = route.request().postDataJSON();
    assert.equal(notifications.length, 2);
    const answer = await route.fetch({ postData: { notifications: [notifications[0]] } });
    const { items } = await answer.json();
    await route.fulfill({ json: { items: [...items, { error: { detail: "The queue is full." } }] } });
  }

  await ui.open("compose?audience=all&texts=2");
  await writeTwoTexts(ui);
  await page.route("**/notifications/batch?*", refuseB, { times: 1 });
  await ui.button("Send…").click();
  await ui.answer("Send");
  await ui.expectRefusal("Text B was refused. The queue is full. The other was accepted.");
  await page.reload();
  await sendTwoTexts(ui);
  assert.deepEqual((await gateway.list("notifications")).map(({ title }) => title).sort(), ["Plain", MARKUP].sort());
});

test("a difference counts only when chance does not explain it", async (t) => {
  const { page, ui } = await launch(t, withOffers);
  await ui.open();
  const headlines = async ([opened, optOuts, accepted]) => {
    const { trialFindings } = await import("/console/trial-findings.js");
    const pair = [0, 1].map((index) => ({
      created_at: "2020-01-01T00:00Z",
      finished_at: "2020-01-01T00:01Z",
      counts: { accepted },
      receipts: { opened: opened[index] },
      opt_outs: optOuts[index],
    }));
    return trialFindings(pair, Date.now()).map(({ headline }) => headline);
  };
  const cases = [
    [[[0, 0], [0, 0], 0], ["There is nothing to compare."]],
    [[[0, 0], [0, 4], 5000], ["No open has been reported.", "There are too few opt-outs to tell."]],
    [[[3, 0], [0, 0], 3], ["There are too few opens to tell.", "There are too few opt-outs to tell."]],
    [[[400, 440], [40, 10], 5000], ["There is no clear difference in opens.", "Text A drove more people away."]],
    [[[480, 400], [10, 14], 5000], ["Text A was opened more often.", "There is no clear difference in opt-outs."]],
  ];
  for (const [figures, expected] of cases) {
    assert.deepEqual(await page.evaluate(headlines, figures), expected);
  }

  // The bounds are those of statsmodels' confint_proportions_2indep(56, 70, 48, 80, method="newcomb").
  const interval = async (samples) => (await import("/console/significance.js")).differenceInterval(...samples);
  const bounds = await page.evaluate(interval, [{ hits: 48, total: 80 }, { hits: 56, total: 70 }]);
  assert.deepEqual(bounds.map((bound) => bound.toFixed(4)), ["0.0524", "0.3339"]);
});

test("opens and opt-outs show in the list and as trends", async (t) => {
  const { page, ui, gateway } = await launch(t, withOffers);
  await importDevices(gateway, 4);
  const sent = await gateway.send({ to: { all: true }, body: "Hi", purpose: "offers", track: true });
  await reportOpens(gateway, sent.deliveries.slice(0, 2));
  await gateway.expect(200, "PATCH", "users/u0", { preferences: { offers: false } });
  await ui.open("campaigns");
  await expect(page.locator("td[data-label=Opened]")).toHaveText("2 50%");
  await expect(page.locator("td[data-label=Opt-outs]")).toHaveText("1 25%");
  await ui.tab("Overview");
  await expect(ui.card("Opens")).toContainText("50% of accepted pushes");
  await expect(ui.card("Opt-outs")).toContainText("25% of accepted pushes");
  await ui.link("1y").click();
  await expect(ui.card("Opens")).toContainText("Each bar is 7 days");
  for (const name of ["Opens over time: 2 opened", "Opt-outs over time: 1 opted out"]) {
    const bars = await page.getByRole("img", { name }).locator("g").count();
    assert.ok(bars >= 53, `${name} has ${bars} bars`);
  }
});
