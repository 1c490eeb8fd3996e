// Other systems' exports in the forms that their own tools write, and what is said of all that was not read.
import { test } from "node:test";
import { droid, launchWithFCM } from "./lib/fcm.mjs";
import { assert, CLIENT_KEY, launch, range, token, until } from "./lib/world.mjs";

const importing = (gateway, file, query = "") =>
  gateway.expect(200, "POST", `devices/import${query}`, Array.isArray(file) && !file[0].model ? file.join("\n") : file);
const column = async (gateway, name, count) =>
  (await Promise.all(range(count).map((n) => gateway.device(token(n))))).map((device) => device[name]);

test("Django's dumpdata, and Parse's own database", async (t) => {
  const { gateway } = await launchWithFCM(t);
  const row = (kind, fields) => ({
    model: `push_notifications.${kind}device`,
    pk: 1,
    fields: { name: null, ...fields },
  });
  const report = await importing(gateway, [
    row("apns", { registration_id: token(0), user: 7, active: false, date_created: "2026-01-05T09:00:00.123Z" }),
    row("gcm", { registration_id: droid(1), user: null, active: true }),
    row("wns", { registration_id: "https://notify.example/1" }),
  ]);
  assert.deepEqual([report.created, report.skipped_by, report.ignored_columns], [2, { other_platform: 1 }, [
    "pk",
    "name",
  ]]);
  const updated = { $date: { $numberLong: "1767603600000" } };
  await importing(gateway, { _id: "a", deviceToken: token(1), _p_user: "_User$Ab12", _updated_at: updated });
  assert.deepEqual([await column(gateway, "user", 2), await column(gateway, "status", 2)], [["7", "Ab12"], [
    "retired",
    "active",
  ]]);
  assert.equal((await gateway.device(token(1))).registered_at, "2026-01-05T09:00:00.000Z");
});

test("the arrays, objects, nulls and times of database dumps", async (t) => {
  const { gateway } = await launch(t);
  const report = await importing(gateway, [
    "token\tuser\ttopics\ttags\tupdated_at",
    `${token(0)}\tnull\t"{a,""b, c"",NULL}"\t"""plan""=>""pro"", ""x""=>NULL"\t2026-01-05 10:00:00.5+01`,
    `${token(1)}\t\\N\t['a', "b's"]\t[]\t2026-01-05 09:00:00 UTC`,
    `${token(2)}\tu\t{}\t{}\t2026-01-05`,
    `${token(3)}\tu\t["a", null, 7]\tNULL\t05/01/2026`,
    `${token(4)}\tu\t{a,b\t\t`,
  ]);
  assert.deepEqual(await column(gateway, "topics", 4), [["a", "b, c"], ["a", "b's"], [], ["7", "a"]]);
  assert.deepEqual(await column(gateway, "tags", 2), [{ plan: "pro" }, {}]);
  assert.deepEqual(await column(gateway, "user", 2), [null, null]);
  assert.deepEqual(
    (await column(gateway, "registered_at", 4)).map((time) => time?.slice(11)),
    ["09:00:00.500Z", "09:00:00.000Z", "00:00:00.000Z", undefined],
  );
  assert.deepEqual(report.rejected.map(({ row }) => row), [6]);
  assert.match(report.warnings.join(), /^1 row has a time .*05\/01\/2026.* line 5/);
});

test("what was not read is said: wrappers, users, zones, locales and tag columns", async (t) => {
  const { gateway } = await launch(t);
  const Attributes = { Token: token(0), Enabled: "true", timezone: "330", language: "English", Country: "IN" };
  const report = await importing(gateway, { Endpoints: [{ Attributes }], NextToken: "x" }, "?tag_columns=country,city");
  assert.deepEqual([report.ignored_columns, await column(gateway, "tags", 1)], [["NextToken"], [{ country: "IN" }]]);
  assert.match(
    report.warnings.join("|"),
    /^No row has a user.*\|.*"city".*\|.*time zone.*"330".*\|.*locale.*"English"/,
  );
  assert.deepEqual((await importing(gateway, [token(0)])).skipped_by, { known: 1 });

  const refusal = async (query, file) => (await gateway.expect(422, "POST", `devices/import${query}`, file)).detail;
  assert.match(await refusal("?tag_columns=city", `token\n${token(1)}`), /no column "city"/);
  assert.match(await refusal("", Buffer.from(`token\n${token(1)}`, "utf16le")), /UTF-16 without/);

  const { deliveries } = await gateway.send({ to: { all: true }, body: "Hi", localized: { en: { body: "Hello" } } });
  assert.match(deliveries[0].hint, /Unknown locale "English"/);
});

test("a fallback zone stays in the log after the push has left", async (t) => {
  const { gateway } = await launch(t);
  const device = { token: token(0), installation: "i".repeat(32), time_zone: "India Standard Time", locale: "" };
  await gateway.expect(201, "POST", "devices", device, { key: CLIENT_KEY });
  await gateway.enqueue({ to: { all: true }, body: "Hi", local_time: new Date().toISOString().slice(0, 16) });
  const { status, hint } = await until("the push", async () => (await gateway.list("deliveries"))[0]);
  assert.match(`${status} ${hint}`, /^accepted Unknown time zone "India Standard Time"; used UTC/);
});

test("an export guards just what a spreadsheet would alter, and reads back the same", async (t) => {
  const { gateway } = await launch(t);
  const guarded = [
    "007",
    "123456789012",
    "5.10",
    "1e5",
    "1-2",
    "3/4",
    "SEPT2",
    "1 Mar",
    "12:30",
    "50%",
    "TRUE",
    "=1",
    "null",
  ];
  const users = [...guarded, "42", "0", "u42", "may", "e5", "1a2b"];
  await gateway.registerMany(users.length, (n) => ({ user: users[n] }));
  const { text } = await gateway.call("GET", "devices?format=csv");
  assert.deepEqual(users.filter((user) => text.includes(`,'${user},`)), guarded);
  await gateway.expect(200, "POST", "devices/import?overwrite=true", text);
  assert.deepEqual(await column(gateway, "user", users.length), users);
});
