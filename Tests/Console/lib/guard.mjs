// Finds what no page of the console may do, whatever a test is about.

/** Text that adds an image and runs a script if the console ever takes it for HTML. */
export const MARKUP = '<img src=x onerror="document.title=`owned`">&amp;';

/**
 * Watches a page for script errors, CSP reports and requests to a URL that `isAllowed` refuses. Returns a function
 * that lists them, together with any image that MARKUP has left on the page.
 */
export function watch(page, isAllowed) {
  const faults = [];
  page.on("pageerror", (error) => faults.push(String(error)));
  page.on("console", (line) => {
    // A refused API call is logged too, and some are expected.
    if (["error", "warning"].includes(line.type()) && !line.text().includes("Failed to load")) faults.push(line.text());
  });
  page.on("request", (request) => {
    if (!isAllowed(request.url())) faults.push(request.url());
  });
  return async () => {
    const images = await page.locator("img:not([src$='icon.svg'])").evaluateAll((all) => all.map((i) => i.outerHTML));
    return [...faults, ...images];
  };
}
