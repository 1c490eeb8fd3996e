// JSON that keeps every digit of a 64-bit integer, which the console must not round. Such an integer is a BigInt here.
import { assert } from "../../Acceptance/lib/world.mjs";

export const INT64_MAX = 2n ** 63n - 1n;

export function stringify(value) {
  const text = JSON.stringify(value, (_, item) => typeof item === "bigint" ? { bigint: String(item) } : item);
  return text.replace(/\{"bigint":"(\d+)"\}/g, "$1");
}

function parse(text) {
  // Strings are matched too, so that the digits inside them are passed over.
  const marked = text.replace(
    /"(?:[^"\\]|\\.)*"|-?\d[\d.e+-]*/gi,
    (literal) => /^\d{17,}$/.test(literal) ? `{"bigint":"${literal}"}` : literal,
  );
  return JSON.parse(marked, (_, item) => item?.bigint ? BigInt(item.bigint) : item);
}

/** Like a gateway's `get`. */
export async function getExactly(gateway, route) {
  const { status, text } = await gateway.call("GET", route);
  assert.equal(status, 200, text);
  return parse(text);
}
