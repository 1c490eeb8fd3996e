// Templates: their page, the composer that starts from one, and what each key may do with them.
import { test } from "node:test";
import { assert, token } from "../Acceptance/lib/world.mjs";
import { getExactly, INT64_MAX, stringify } from "./lib/exact-json.mjs";
import { expect } from "./lib/expect.mjs";
import { keyOf, serve } from "./lib/gateways.mjs";
import { MARKUP } from "./lib/guard.mjs";
import { launch } from "./lib/launch.mjs";

const SHIPPED = {
  title: "Hello {{ name }}",
  body: '{{ count | plural: one: "# item", other: "# items" }} from {{ shop }}',
  localized: { fr: { body: '{{ count | plural: one: "# article", other: "# articles" }} de {{ shop }}' } },
  variables: { count: 1, shop: "Acme" },
  sound: "default",
};

const put = (gateway, fields, name = "shipped") =>
  gateway.expect([200, 201], "PUT", `templates/${name}`, stringify(fields));
const stored = async (gateway, name = "shipped") => (await getExactly(gateway, `templates/${name}`)).notification;
const preview = (page, name) => page.getByRole("group", { name: `${name} preview` });
const expectVersion = (page, version) => expect(page.getByRole("status")).toContainText(`Version ${version} was saved`);

test("a template is created, listed, deleted and audited", async (t) => {
  const { page, ui, gateway } = await launch(t);
  await ui.open("compose");
  await page.getByRole("link", { name: "Templates" }).click();
  await expect(page.getByText("No templates")).toBeVisible();
  await expect(ui.tabs().and(page.locator("[aria-current]"))).toHaveText("Compose");
  await page.getByRole("link", { name: "New template" }).click();
  await ui.box("Name").fill("order.paid");
  await ui.box("Title").fill(MARKUP);
  await ui.box("Body").fill('{{ total | money: "EUR" }} paid');
  await ui.box("total").fill("12.5");
  await expect(preview(page, "Default (en)")).toContainText("€12.50 paid");
  await ui.button("Save").click();
  await expectVersion(page, 1);
  const expected = { title: MARKUP, body: '{{ total | money: "EUR" }} paid', variables: { total: "12.5" } };
  assert.deepEqual(await stored(gateway, "order.paid"), expected);

  await ui.link("Templates").click();
  await expect(page.locator("tbody tr")).toContainText([MARKUP]);
  await page.getByRole("link", { name: "order.paid" }).click();
  await ui.button("Delete…").click();
  await ui.answer("Delete");
  await expect(page.getByText("No templates")).toBeVisible();
  await ui.tab("Audit log");
  await expect(page.locator("td[data-label=Action]")).toHaveText(["Deleted a template", "Saved a template"]);
});

test("a new template is refused with a bad name, a taken one or a bad placeholder", async (t) => {
  const { ui, gateway } = await launch(t);
  await put(gateway, SHIPPED);
  await ui.open("templates?new=true");
  const cases = [
    ["..", "Hi", "A name has 1 to 64"],
    ["a/b", "Hi", "A name has 1 to 64"],
    ["shipped", "Hi", "There is already a template named shipped."],
    ["fresh", "{{ name", "body"],
  ];
  for (const [name, body, refusal] of cases) {
    await ui.box("Name").fill(name);
    await ui.box("Body").fill(body);
    await ui.button("Save").click();
    await ui.expectRefusal(refusal);
  }
  assert.deepEqual((await gateway.list("templates")).map(({ notification }) => notification), [SHIPPED]);
});

test("an edit keeps what the form does not show", async (t) => {
  const { page, ui, gateway } = await launch(t);
  const fields = {
    title: "Two\nlines",
    body: "Old",
    localized: { fr: { title: "Deux\nlignes", subtitle: "Sous-titre" } },
    variables: { unused: 7, empty: "", order: INT64_MAX },
    data: { order: INT64_MAX },
    purpose: "marketing",
    badge: 0,
    track: false,
    ttl: 60,
  };
  await put(gateway, fields);
  await ui.open("templates?name=shipped");
  await ui.box("Body").fill("New");
  await ui.button("Save").click();
  await expectVersion(page, 2);
  assert.deepEqual(await stored(gateway), { ...fields, body: "New" });
});

test("an edit replaces only a version that it has shown", async (t) => {
  const { page, ui, gateway } = await launch(t);
  await put(gateway, { body: "First" });
  await ui.open("templates?name=shipped");
  await ui.box("Body").fill("Mine");
  await put(gateway, { body: "Theirs" });
  await ui.button("Save").click();
  await expect(page.getByRole("dialog")).toContainText("Theirs");
  await ui.picture("template-conflict");
  await ui.answer("Back");
  assert.deepEqual(await stored(gateway), { body: "Theirs" });

  await ui.button("Save").click();
  await expect(page.getByRole("dialog")).toBeVisible();
  await put(gateway, { body: "Unseen" });
  await ui.answer("Replace it");
  await ui.expectRefusal("Somebody has just changed it.");
  assert.deepEqual(await stored(gateway), { body: "Unseen" });

  await ui.button("Save").click();
  await expect(page.getByRole("dialog")).toContainText("Unseen");
  await ui.answer("Replace it");
  await expectVersion(page, 4);
  assert.deepEqual(await stored(gateway), { body: "Mine" });
});

test("an edit notices that its template was deleted or made anew", async (t) => {
  const { page, ui, gateway } = await launch(t);
  await put(gateway, { body: "First" });
  await ui.open("templates?name=shipped");
  await ui.box("Body").fill("Mine");
  await gateway.expect(204, "DELETE", "templates/shipped");
  await ui.button("Save").click();
  await expect(page.getByRole("dialog", { name: "shipped has been deleted" })).toBeVisible();
  await ui.answer("Back");
  await put(gateway, { body: "Namesake" });
  await ui.button("Save").click();
  await expect(page.getByRole("dialog")).toContainText("Namesake");
});

test("a template that a schedule names is not deleted", async (t) => {
  const { ui, gateway } = await launch(t);
  await put(gateway, SHIPPED);
  await gateway.expect(201, "POST", "schedules", {
    every: 3600,
    notification: { to: { all: true }, template: "shipped" },
  });
  await ui.open("schedules");
  await ui.card("Repeating").getByRole("link", { name: "shipped" }).click();
  await ui.button("Delete…").click();
  await ui.answer("Delete");
  await ui.expectRefusal("schedule");
  assert.deepEqual(await stored(gateway), SHIPPED);
});

test("the preview shows each language as the chosen user", async (t) => {
  const { page, ui, gateway } = await launch(t);
  await put(gateway, SHIPPED);
  await gateway.register({ token: token(1), user: "zoe", locale: "fr", tags: { name: MARKUP } });
  await ui.open("templates?name=shipped");
  await expect(preview(page, "fr")).toContainText("1 article de Acme");
  await ui.box("count").fill("2");
  await ui.box("Preview as").fill("zoe");
  await expect(preview(page, "Default (en)")).toContainText(`Hello ${MARKUP}2 items from Acme`);
  await expect(preview(page, "fr")).toContainText(`Hello ${MARKUP}2 articles de Acme`);
  await ui.box("Preview as").fill("nobody");
  await expect(ui.card("Preview")).toContainText("nobody has no device that takes this push.");
});

test("the screens fit wide and narrow, in light and dark", async (t) => {
  const { page, ui, gateway } = await launch(t);
  await put(gateway, SHIPPED);
  await put(gateway, { title: MARKUP.repeat(2), body: `{{ ${"v".repeat(80)} }}` }, "n".repeat(64));
  await ui.open();
  const screens = [
    ["list", "templates", "table"],
    ["editor", "templates?name=shipped", ".mockup"],
    ["long", `templates?name=${"n".repeat(64)}`, ".mockup"],
    ["long-composer", `compose?template=${"n".repeat(64)}`, ".mockup"],
    ["composer", "compose?template=shipped", ".mockup"],
  ];
  for (const [width, scheme] of [[1200, "light"], [1200, "dark"], [375, "light"], [375, "dark"]]) {
    await page.setViewportSize({ width, height: 1300 });
    await page.emulateMedia({ colorScheme: scheme });
    for (const [name, view, lastDrawn] of screens) {
      await ui.go(view);
      await expect(page.locator(lastDrawn).first()).toBeVisible();
      assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), width, view);
      await ui.picture(`templates-${name}-${width}-${scheme}`);
    }
  }
});

async function startFromTemplate(ui) {
  const { page, gateway } = ui;
  await put(gateway, SHIPPED);
  await gateway.register({ token: token(1), user: "ana", tags: { name: "Ana" } });
  await ui.open("templates");
  await page.getByRole("link", { name: "Use", exact: true }).click();
  await page.getByLabel("Recipients").fill("ana");
}

test("a send names its template and fills its variables", async (t) => {
  const { page, ui } = await launch(t);
  await startFromTemplate(ui);
  await ui.box("count").fill("3");
  await ui.box("name").fill(MARKUP);
  await expect(preview(page, "iOS")).toContainText("3 items from Acme");
  await ui.button("Send…").click();
  const sent = await ui.shownNotification();
  assert.deepEqual(sent.request.variables, { count: "3", shop: "Acme", name: MARKUP });
  await expect(ui.fact("Template")).toHaveText("shipped, version 1");
  await expect(ui.fact("Variables")).toContainText(`name: ${MARKUP}`);
  await ui.picture("template-notification");
  await ui.tab("Simulator");
  await expect(page.locator(".mockup")).toContainText(`Hello ${MARKUP}3 items from Acme`);
});

test("what a template cannot say goes as a message of its own", async (t) => {
  const { page, ui } = await launch(t);
  await startFromTemplate(ui);
  const { sound: _, ...silent } = SHIPPED;
  const edits = [
    ["Body", "Sold out", { ...SHIPPED, body: "Sold out" }],
    ["shop", "", { ...SHIPPED, variables: { count: 1 } }],
    ["Sound", "", silent],
  ];
  for (const [box, text, expected] of edits) {
    await ui.go("compose?template=shipped&audience=all");
    await page.getByText("More", { exact: true }).click();
    await page.getByLabel("Count arrivals and opens").uncheck();
    await ui.box(box).fill(text);
    await ui.button("Send…").click();
    await ui.answer("Send");
    const sent = await ui.shownNotification();
    assert.equal(sent.template, null);
    assert.deepEqual(sent.request, { ...expected, to: { all: true }, personalize: true });
  }
});

test("a version that was not shown is not sent", async (t) => {
  const { ui, gateway } = await launch(t);
  await startFromTemplate(ui);
  await put(gateway, { body: "Unseen" });
  await ui.button("Send…").click();
  await ui.expectRefusal("The template has changed");
  assert.deepEqual(await gateway.list("notifications"), []);
});

test("a repeating send follows its template", async (t) => {
  const { page, ui, gateway } = await launch(t);
  await startFromTemplate(ui);
  await ui.box("count").fill("3");
  await ui.choice("Start").selectOption({ label: "Again and again" });
  await page.getByLabel("Time of day").fill("09:05");
  await ui.button("Schedule…").click();
  await expect(ui.fact("Template")).toHaveText("shipped, as it is at each send");
  await ui.answer("Schedule");
  await expect(ui.card("Repeating")).toContainText("shipped");
  const schedules = await gateway.list("schedules");
  const expected = { to: { users: ["ana"] }, template: "shipped", variables: { count: "3" } };
  assert.deepEqual(schedules.map(({ notification }) => notification), [expected]);
});

test("duplicate and edit keep the variables", async (t) => {
  const { page, ui, gateway } = await launch(t);
  await put(gateway, SHIPPED);
  const variables = { count: 2, order: INT64_MAX, note: "Two\nlines", empty: "" };
  const request = { to: { all: true }, template: "shipped", variables, delay: 3600 };
  const original = await gateway.enqueue(stringify(request));
  await ui.open();
  for (const [link, answer] of [["Duplicate", "Send"], ["Edit", "Schedule"]]) {
    await ui.go(`notifications/${original.id}`);
    await page.getByRole("link", { name: link }).click();
    await ui.button(`${answer}…`).click();
    await ui.answer(answer);
    const copy = await ui.shownNotification();
    assert.notEqual(copy.id, original.id);
    assert.deepEqual(copy.request.variables, { ...SHIPPED.variables, ...variables });
  }
});

const withScopes = serve({
  keys: {
    writer: { scopes: ["templates"], apps: ["shop"] },
    roamer: { scopes: ["templates"] },
    sender: { scopes: ["templates", "send"], apps: ["shop"] },
    viewer: { scopes: ["read"] },
    product: { scopes: ["read", "send"] },
  },
  app: { locale: "de", purposes: { orders: {} } },
});

async function signIn({ page, url }, name) {
  await page.goto(`${url}#key=${keyOf(name)}`);
  await expect(page.getByText(`Key: ${name}`)).toBeVisible();
}

test("the scope templates is enough to edit", async (t) => {
  const { page, ui, gateway } = await launch(t, withScopes);
  await put(gateway, { ...SHIPPED, purpose: "orders" });
  await signIn(ui, "writer");
  await expect(ui.tabs()).toHaveText(["Templates"]);
  await expect(page.getByRole("searchbox")).toHaveCount(0);
  await page.getByRole("link", { name: "shipped" }).click();
  await ui.box("Title").fill("Hi {{ name }}");
  await expect(preview(page, "fr")).toContainText("Hi ‹name›‹count› de ‹shop›");
  await expect(ui.box("Preview as")).toHaveCount(0);
  await ui.picture("template-writer");
  await ui.button("Save").click();
  await expectVersion(page, 2);
  assert.deepEqual(await stored(gateway), { ...SHIPPED, purpose: "orders", title: "Hi {{ name }}" });
  await expect(page.getByLabel("Warnings")).toBeEmpty();
});

test("a key for every app starts in the first", async (t) => {
  const { page, ui, gateway } = await launch(t, withScopes);
  await put(gateway, SHIPPED);
  await signIn(ui, "roamer");
  await expect(page.getByRole("link", { name: "shipped" })).toBeVisible();
});

test("a key that may send but not see users has a preview as nobody", async (t) => {
  const { page, ui, gateway } = await launch(t, withScopes);
  await put(gateway, SHIPPED);
  await signIn(ui, "sender");
  await page.getByRole("link", { name: "shipped" }).click();
  await expect(preview(page, "fr")).toContainText("1 article de Acme");
  await expect(ui.box("Preview as")).toHaveCount(0);
});

test("the plain text is previewed in the language of the app", async (t) => {
  const { page, ui, gateway } = await launch(t, withScopes);
  await put(gateway, { body: "{{ n | number }}", localized: { fr: { body: "Salut" } }, variables: { n: 1234.5 } });
  await gateway.register({ token: token(1), user: "zoe", locale: "fr", tags: { name: "Zoë" } });
  await ui.open("templates?name=shipped");
  await ui.box("Title").fill("{{ name }}");
  await ui.box("Preview as").fill("zoe");
  await expect(preview(page, "Default (de)")).toContainText("Zoë1.234,5");
});

test("without the scope, templates are only read", async (t) => {
  const { page, ui, gateway } = await launch(t, withScopes);
  await put(gateway, SHIPPED);
  for (const [key, tab, actions] of [["viewer", "Templates", []], ["product", "Compose", ["Use"]]]) {
    await signIn(ui, key);
    await ui.go("templates?new=true");
    await expect(page.getByRole("link", { name: "shipped" })).toBeVisible();
    await expect(ui.actions()).toHaveText(actions);
    await expect(ui.tabs().and(page.locator("[aria-current]"))).toHaveText(tab);
    await page.getByRole("link", { name: "shipped" }).click();
    await expect(preview(page, "fr")).toBeVisible();
    await expect(ui.fact("Body")).toHaveText(SHIPPED.body);
    await expect(ui.actions()).toHaveText(actions);
    await expect(ui.box("Preview as")).toHaveCount(actions.length);
    await ui.picture(`template-${key}`);
  }
});
