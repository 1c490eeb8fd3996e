// Assertions that wait for the page. They follow those of Playwright's test runner, which its library lacks:
// https://playwright.dev/docs/api/class-locatorassertions
import { inspect } from "node:util";
import { assert, until } from "../../Acceptance/lib/world.mjs";

const SECONDS = 20;

const normalize = (text) => text.replace(/\s+/g, " ").trim();
const equals = (actual, wanted) => wanted instanceof RegExp ? wanted.test(actual) : actual === wanted;
const isText = (actual, wanted) => normalize(actual) === normalize(wanted);
const hasText = (actual, wanted) => normalize(actual).includes(normalize(wanted));
const areTexts = (actual, wanted) =>
  actual.length === wanted.length && actual.every((text, index) => isText(text, wanted[index]));

/** Whether each wanted text is in an element of its own, in this order. Other elements may lie between them. */
function haveTexts(actual, wanted) {
  let found = 0;
  for (const text of actual) if (found < wanted.length && hasText(text, wanted[found])) found++;
  return found === wanted.length;
}

/** `target` is a locator, or a page for `toHaveURL`. Unless a list is wanted, a locator may match only one element. */
export const expect = (target) => ({ ...assertions(target, true), not: assertions(target, false) });

function assertions(target, shouldHold) {
  async function check(property, read, wanted, matches = equals) {
    let actual;
    try {
      await until(property, async () => matches(actual = await read(), wanted) === shouldHold, SECONDS);
    } catch (error) {
      if (!(error instanceof assert.AssertionError)) throw error;
      const expected = `${shouldHold ? "" : "not "}${inspect(wanted)}`;
      assert.fail(`${property} of ${target} after ${SECONDS} s\nexpected: ${expected}\nfound: ${inspect(actual)}`);
    }
  }
  const checkText = (wanted, matchesOne, matchesList) =>
    Array.isArray(wanted)
      ? check("texts", () => target.allTextContents(), wanted, matchesList)
      : check("text", () => target.textContent(), wanted, matchesOne);
  const content = (element) => element.matches("input, textarea") ? element.value : element.textContent.trim();
  const style = (element, name) => getComputedStyle(element).getPropertyValue(name);

  return {
    toBeChecked: ({ checked = true } = {}) => check("check mark", () => target.isChecked(), checked),
    toBeDisabled: () => check("disabled state", () => target.isDisabled(), true),
    toBeEmpty: () => check("content", () => target.evaluate(content), ""),
    toBeEnabled: () => check("enabled state", () => target.isEnabled(), true),
    toBeFocused: () => check("focus", () => target.evaluate((element) => element === document.activeElement), true),
    toBeHidden: () => check("visibility", () => target.isVisible(), false),
    toBeVisible: () => check("visibility", () => target.isVisible(), true),
    toContainText: (wanted) => checkText(wanted, hasText, haveTexts),
    toHaveAttribute: (name, wanted) => check(name, () => target.getAttribute(name), wanted),
    toHaveCount: (wanted) => check("count", () => target.count(), wanted),
    toHaveCSS: (name, wanted) => check(name, () => target.evaluate(style, name), wanted),
    toHaveText: (wanted) => checkText(wanted, isText, areTexts),
    toHaveURL: (wanted) => check("URL", () => target.url(), wanted),
    toHaveValue: (wanted) => check("value", () => target.inputValue(), wanted),
  };
}
