// What the suites of limits, spending, clocks, the disk and hosted PostgreSQL share.
import { execFileSync } from "node:child_process";
import { range, token } from "./world.mjs";

export const to = { users: ["u"] };
export const iso = (ms) => new Date(ms).toISOString();
export const sqlite = (world, sql) =>
  execFileSync("sqlite3", ["-readonly", world.config.database, sql], { encoding: "utf8" }).trim();
export const onSQLite = { skip: Boolean(process.env.MARTLET_TEST_POSTGRES) };
export const addOtherApp = (world) => {
  world.config.apps.other = world.newApp("KEYOTHER01", "TEAMOTHER1", "com.example.other");
};
export const importDevices = (gateway, count, fields = (n) => ({ user: `u${n}` }), first = 0) =>
  gateway.expect(
    200,
    "POST",
    "devices/import",
    range(count, first).map((n) => JSON.stringify({ token: token(n), ...fields(n) })).join("\n"),
  );

export const onPostgres = { skip: !process.env.MARTLET_TEST_POSTGRES };
export const text = ({ payload }) => payload.aps.alert?.body ?? payload.aps.alert;
export const outcome = ({ deliveries: [{ status, reason }] }) => [status, reason].filter(Boolean).join(" ");
export const addCap = (world, per = "24h", more = {}) => {
  world.config.apps.shop.purposes = { ads: { caps: [{ count: 1, per }], ...more } };
};
export const metric = async (gateway, name) =>
  Number((await gateway.call("GET", "/metrics")).text.match(new RegExp(`^martlet_${name} (.*)$`, "m"))[1]);

/** Holds APNs' answers until the result is called. */
export function hold(apns) {
  let open;
  const gate = new Promise((resolve) => open = resolve);
  apns.answer = () => gate;
  return () => open();
}
