// The console's parts and the ways through it, by the names that a person sees.
import path from "node:path";
import { getExactly } from "./exact-json.mjs";
import { expect } from "./expect.mjs";

/** The pages under each tab. */
export const GROUPS = {
  Overview: ["Overview"],
  Messages: ["Campaigns", "Single sends", "Scheduled"],
  Compose: ["Compose", "Templates"],
  Audience: ["Users", "Lists", "Devices"],
  Logs: ["Deliveries", "Audit log", "Simulator"],
};

export class ConsolePage {
  constructor(page, gateway) {
    Object.assign(this, { page, gateway, url: `${gateway.url}/console` });
  }

  /** Signs in with an API key, and goes to a page. */
  async open(view = "overview", key = this.gateway.key) {
    await this.page.goto(`${this.url}#key=${key}`);
    await expect(this.page.getByRole("heading", { name: "Overview" })).toBeVisible();
    await this.go(view);
  }

  /** Moves to another page, and waits for the old one to go, so that no key or click lands in it. */
  async go(view) {
    const oldPage = await this.page.getByRole("main").elementHandle();
    await this.page.goto(`${this.url}#/${this.gateway.app}/${view}`);
    await oldPage.waitForElementState("hidden");
  }

  /** Opens a page by its group's tab, and then by its own. */
  async tab(name) {
    const [group, [first]] = Object.entries(GROUPS).find(([, names]) => names.includes(name));
    await this.#clickTab("Views", group, first);
    if (name !== first) await this.#clickTab("Pages", name, name);
  }

  async #clickTab(row, hasText, title) {
    await this.tabs(row).filter({ hasText }).click();
    await expect(this.page.getByRole("heading", { level: 1, name: title })).toBeVisible();
  }

  /** The console in a new tab of the same browser. */
  async newTab() {
    const page = await this.page.context().newPage();
    await page.goto(this.url);
    return new ConsolePage(page, this.gateway);
  }

  tabs(row = "Views") {
    return this.page.getByRole("navigation", { name: row }).getByRole("link");
  }

  link(name) {
    return this.page.getByRole("main").getByRole("link", { name, exact: true });
  }

  box(name) {
    return this.page.getByRole("textbox", { name, exact: true });
  }

  choice(name) {
    return this.page.getByRole("combobox", { name });
  }

  button(name) {
    return this.page.getByRole("button", { name, exact: true });
  }

  /** The page's buttons, and the links that look like them. */
  actions() {
    return this.page.locator("main :is(button, .button)");
  }

  card(title) {
    return this.page.locator(".card").filter({ has: this.page.getByRole("heading", { name: title, exact: true }) });
  }

  fact(name) {
    return this.page.locator(`dt:text-is('${name}') + dd`);
  }

  /** Presses a button of the open dialog. */
  answer(name) {
    return this.page.getByRole("dialog").getByRole("button", { name, exact: true }).click();
  }

  async search(text) {
    await this.page.getByRole("searchbox").fill(text);
    await this.page.keyboard.press("Enter");
  }

  async addCondition(property, comparison, value, { tag } = {}) {
    await this.button("Add a condition").click();
    const row = this.page.getByRole("group", { name: "Condition" }).last();
    await row.getByLabel("Property").selectOption({ label: property });
    await row.getByLabel("Comparison").selectOption({ label: comparison });
    if (tag) await row.getByLabel("Tag name").fill(tag);
    await row.getByLabel("Value").fill(value);
  }

  /** Gives the open dialog a file, and has it uploaded. */
  async upload(name, text, mimeType = "text/csv") {
    await this.page.getByLabel("File").setInputFiles({ name, mimeType, buffer: Buffer.from(text) });
    await this.answer("Upload");
  }

  expectRefusal(text) {
    return expect(this.page.getByRole("alert").filter({ hasText: text })).toBeVisible();
  }

  /** The notification whose page is open, once it is. */
  async shownNotification() {
    await expect(this.card("Message")).toBeVisible();
    return getExactly(this.gateway, `notifications/${this.page.url().split("/").at(-1)}`);
  }

  /** Keeps a picture of the page, if SCREENSHOTS names a folder for them. */
  async picture(name) {
    const folder = process.env.SCREENSHOTS;
    if (folder) await this.page.screenshot({ path: path.join(folder, `${name}.png`) });
  }
}
