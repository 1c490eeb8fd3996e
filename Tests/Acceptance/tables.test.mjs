// The tables in which other programs keep their tokens. Every value is made up.
import { test } from "node:test";
import { droid } from "./lib/fcm.mjs";
import { csv, launchAll } from "./lib/field.mjs";
import { assert, token } from "./lib/world.mjs";

/** `take` imports a file, and gives the report with what is then known of each token that is asked about. */
async function launchImporter(t) {
  const prepare = (app) => Object.assign(app, { purposes: { offers: {}, news: {} } });
  const launched = await launchAll(t, { subscribed: false, prepare });
  const { gateway } = launched;
  const take = (file, query = "", route = "devices") => gateway.expect(200, "POST", `${route}/import${query}`, file);
  const fields = async (tokens, ...names) => {
    const devices = await gateway.list("devices");
    return tokens.map((text) => devices.find((one) => one.token === text))
      .map((device) => device && names.map((name) => device[name]).join(" "));
  };
  return { ...launched, take, fields };
}

test("every kind of SQL dump is refused, with the way to export", async (t) => {
  const { gateway, load } = await launchImporter(t);
  for (
    const dump of [
      `--\n-- PostgreSQL database dump\n--\nCOPY public.devices (id, token, active) FROM stdin;\n1\t${
        token(1)
      }\tf\n\\.\n`,
      `COPY devices (id, token, active) FROM stdin;\n1\t${token(1)}\tf\n`,
      `/*M!999999\\- enable the sandbox mode */\nINSERT INTO \`d\` (id, token, active) VALUES (1,'${token(1)}',0);\n`,
      `\uFEFFPRAGMA foreign_keys=OFF;\r\ninsert into d(id,token,active) values\r\n(1,'${token(1)}',0);\r\n`,
      `USE [shop]\nGO\nINSERT [dbo].[d] ([id], [token], [active]) VALUES (1, N'${token(1)}', 0)\n`,
      "PGDMP\u0001\u000e\0\u0004",
      "SQLite format 3\0",
    ]
  ) assert.match((await load(dump)).json.detail, /is a SQL .*CSV HEADER/, dump);
  assert.equal((await load(`Copy of devices\ntoken\n${token(2)}\n`)).json.created, 1);
  assert.equal((await gateway.list("devices")).length, 1);
});

test("keys decide the provider, then the token's shape, and then the platform", async (t) => {
  const { service, take, fields } = await launchImporter(t);
  const { endpoint, keys } = service.subscribe();
  const report = await take(csv(
    ["platform", "token", "p256dh", "auth"],
    ["ios", droid(1), "", ""],
    ["android", token(1), "", ""],
    ["2", droid(2), "", ""],
    ["Windows 11", droid(3), "", ""],
    ["android", endpoint, keys.p256dh, keys.auth],
    ["android", "made-up:text-of-no-known-shape", "", ""],
    // Safari's tokens from before Web Push, and an old Chrome id that only OneSignal's project can reach.
    ["web", token(2), "", ""],
    ["7", token(3), "", ""],
    ["5", droid(4), "", ""],
    ["", "made-up:text-of-another-shape", "", ""],
    ["android", `android_rn-v2:${droid(5)}`, "", ""],
    ["huawei", "IQAAAACy0made-up-text-of-Huawei", "", ""],
  ));
  assert.deepEqual(
    await fields([droid(1), token(1), droid(2), droid(3), endpoint, "made-up:text-of-no-known-shape"], "provider"),
    ["fcm", "apns", "fcm", "fcm", "webpush", "fcm"],
  );
  assert.deepEqual([report.created, report.skipped_by], [6, { no_keys: 3 }]);
  assert.match(
    report.rejected.map(({ detail }) => detail).join("\n"),
    /no provider's token.*\n.*prefix.*\n.*not a platform/,
  );
});

test("Pinpoint's endpoints, as JSON Lines and as CSV", async (t) => {
  const { gateway, take, fields } = await launchImporter(t);
  const row = (ChannelType, Address, more) =>
    JSON.stringify({ Id: "e", ChannelType, Address, EndpointStatus: "ACTIVE", OptOut: "NONE", ...more });
  const report = await take(
    [
      row("APNS_SANDBOX", token(1), {
        Demographic: { Locale: "fr_CA", Timezone: "America/Toronto", Platform: "ios" },
        EffectiveDate: "2026-03-01T10:00:00.000Z",
        Attributes: { user: ["not her id"] },
        User: { UserId: "u1", UserAttributes: { Plan: ["pro"] } },
      }),
      row("GCM", droid(1), { OptOut: "ALL", User: {} }),
      row("APNS_VOIP", token(2), { EndpointStatus: "INACTIVE" }),
      row("EMAIL", "ana@shop.example"),
      row("SMS", "+15550100"),
    ].join("\n"),
    "?tag_columns=User.UserAttributes.Plan",
  );
  assert.deepEqual([report.created, report.skipped_by, report.rejected], [3, { other_platform: 2 }, []]);
  assert.deepEqual(report.ignored_columns, ["Id", "Demographic.Platform", "Attributes.user"]);
  const { locale, time_zone: zone, environment, tags } = await gateway.device(token(1));
  assert.deepEqual([locale, zone, environment, tags], ["fr_CA", "America/Toronto", "sandbox", {
    "User.UserAttributes.Plan": "pro",
  }]);

  await take(
    csv(["ChannelType", "Address", "EndpointStatus", "OptOut", "User.UserId"], [
      "APNS",
      token(3),
      "ACTIVE",
      "ALL",
      "u3",
    ]),
  );
  assert.deepEqual(
    await fields([token(1), droid(1), token(2), token(3)], "user", "kind", "status", "opted_out"),
    ["u1 app active false", " app active true", " voip retired false", "u3 app active true"],
  );
});

test("owners of different models do not become one user", async (t) => {
  const { take, fields } = await launchImporter(t);
  const types = ["User", "App\\Models\\User", "App\\\\User", "Admin", "Staff::User", "App\\Models\\Customer", ""];
  const { warnings } = await take(
    csv(["token", "owner_type", "owner_id"], ...types.map((type, n) => [token(n), type, 7])),
  );
  assert.deepEqual(await fields(types.map((_, n) => token(n)), "user"), [
    "7",
    "7",
    "7",
    "Admin:7",
    "Staff::User:7",
    "Customer:7",
    "7",
  ]);
  assert.match(warnings[0], /^3 rows have an owner whose model is not User/);
});

test("a subscription as JSON in a cell, and a column for each provider", async (t) => {
  const { gateway, service, take, fields } = await launchImporter(t);
  const [one, two, three, four] = [1, 2, 3, 4].map(() => service.subscribe());
  await take(
    csv(["user_id", "subscription"], ["u1", JSON.stringify(one)], ["u1", JSON.stringify(JSON.stringify(two))]),
  );
  await take(csv(["user_id", "token"], ["u1", JSON.stringify(three)]));
  const report = await take(csv(
    ["identifier", "apns_token", "fcm_token", "endpoint", "keys", "subscription"],
    ["0123456789abcdef0123456789abcdef", token(1), "", "", "", "premium"],
    ["0123456789abcdef0123456789abcdef", "", droid(1), "", "", "free"],
    ["0123456789abcdef0123456789abcdef", "", "", four.endpoint, JSON.stringify(four.keys), ""],
    ["0123456789abcdef0123456789abcdef", "", "", "", "", ""],
  ));
  assert.deepEqual([report.created, report.rejected_count, report.ignored_columns], [3, 1, [
    "identifier",
    "subscription",
  ]]);
  assert.deepEqual(await fields([one.endpoint, two.endpoint, three.endpoint], "user"), ["u1", "u1", "u1"]);
  assert.deepEqual([(await gateway.send({ to: { all: true }, body: "Hi" })).counts.accepted, service.violations], [
    6,
    [],
  ]);
});

test("any one column that says no is enough", async (t) => {
  const { take, fields } = await launchImporter(t);
  const rows = [
    [1, 1, "", "", "active"],
    [1, 0, "", "", ""],
    [1, 1, "2026-03-01 10:00:00", "", ""],
    [1, 1, "0000-00-00 00:00:00", "2026-03-01", ""],
    [1, 1, "", "", "Inactive"],
  ];
  await take(
    csv(
      ["token", "active", "push_enabled", "deleted_at", "unsubscribed_at", "status"],
      ...rows.map((row, n) => [token(n), ...row]),
    ),
  );
  assert.deepEqual(
    await fields(rows.map((_, n) => token(n)), "status", "opted_out"),
    ["active false", "retired false", "retired false", "active true", "retired false"],
  );
});

test("a bad cell never costs a device its opt-out, and changes nothing else", async (t) => {
  const { gateway, service, take, fields } = await launchImporter(t);
  const subscription = service.subscribe();
  await gateway.register({ token: token(1), user: "u1", tags: { plan: "pro" } });
  await gateway.register({ subscription });
  await gateway.register({ token: token(2) });
  const file = Buffer.concat([
    Buffer.from(csv(
      ["token", "opted_out", "active", "off_purposes", "user", "tags", "platform"],
      [token(1), "true", "", "", "u9", "{broken", "ios"],
      [subscription.endpoint, "true", "", "", "", "", "web"],
      [token(2), "", "", "offers", "1.23E+15", "", ""],
      [token(3), "", "0", "", "u3", "{broken", ""],
      [token(4), "true", "WAHR", "", "u4", "", ""],
      [token(5), "true", "1", "", "u5", "", "ios", "one too many"],
      [token(6), "", "1", "", "u6", "{broken", ""],
      [token(7), "true"],
    )),
    Buffer.from(`${token(8)},true,1,,Zoë,,\n`, "latin1"),
  ]);
  await take(file, "?dry_run=true");
  assert.deepEqual(await fields([token(1), token(3)], "opted_out"), ["false", undefined]);

  const report = await take(file, "?overwrite=true");
  assert.deepEqual([report.created, report.updated, report.skipped, report.rejected_count], [0, 0, 1, 8]);
  assert.deepEqual(report.rejected.filter(({ detail }) => !detail.includes("opt-out counts")).map(({ row }) => row), [
    8,
  ]);
  assert.deepEqual(
    await fields(
      [subscription.endpoint, ...[1, 2, 3, 4, 5, 6, 7, 8].map(token)],
      "user",
      "status",
      "opted_out",
      "off_purposes",
    ),
    [
      " active true ",
      "u1 active true ",
      " active false offers",
      " retired false ",
      " active true ",
      " active true ",
      undefined,
      " active true ",
      " active true ",
    ],
  );
  assert.deepEqual((await gateway.device(token(1))).tags, { plan: "pro" });
});

test("a bad cell or an unknown purpose never costs a user her opt-outs", async (t) => {
  const { gateway, take } = await launchImporter(t);
  const report = await take(
    csv(
      ["id", "time_zone", "preferences"],
      ["u1", "Mars/Olympus", '{"offers": false, "news": true}'],
      ["u2", "", '{"offers": false, "gone": false}'],
      ["u3", "", '{"offers": "false", "news": "maybe"}'],
    ),
    "",
    "users",
  );
  assert.deepEqual([report.created, report.rejected_count], [0, 3]);
  for (const user of ["u1", "u2", "u3"]) {
    assert.deepEqual((await gateway.get(`users/${user}`)).preferences, { offers: false });
  }
});

test("with user_tags, tags outlast a sign-out, and a guest keeps hers on the device", async (t) => {
  const { world, gateway, take } = await launchImporter(t);
  await gateway.expect(200, "PATCH", "users/u2", { tags: { plan: "team" } });
  await gateway.register({ token: token(3), user: "gone" });
  await gateway.expect([200, 202, 204], "DELETE", "users/gone");
  const tags = '{"plan": "pro", "room": ""}';
  const file = csv(
    ["identifier", "external_user_id", "tags", "country"],
    ...["u1", "u2", "", "gone"].map((user, n) => [token(n), user, tags, "FR"]),
  );
  const hers = async (user) => (await gateway.call("GET", `users/${user}`)).json.tags;
  await take(file, "?user_tags=true&dry_run=true");
  assert.equal(await hers("u1"), undefined);

  const remote = { MARTLET_URL: gateway.url, MARTLET_KEY: gateway.key, MARTLET_APP: "shop" };
  const imported = world.run(
    ["import", "--user-tags", "--tag-columns", "country", world.write("players.csv", file)],
    remote,
  );
  assert.equal(imported.status, 0, imported.stderr);
  await gateway.expect(204, "POST", "devices/sign_out", { token: token(0) });
  const all = { plan: "pro", country: "FR" };
  assert.deepEqual([await hers("u1"), await hers("u2"), await hers("gone")], [
    all,
    { ...all, plan: "team" },
    undefined,
  ]);
  assert.deepEqual([(await gateway.device(token(1))).tags, (await gateway.device(token(2))).tags], [{}, all]);
  await take(file, "?user_tags=true&overwrite=true");
  assert.deepEqual(await hers("u2"), { ...all, plan: "team" }, "a repeated import must not reset a newer tag");
});

test("a number with a comma is warned of, in any tag", async (t) => {
  const { take } = await launchImporter(t);
  const values = ["12,5", "-1.234,5", "1 234,5", "1,2,3", "Paris, 12", "12.5"];
  const { warnings } = await take(
    csv(["token", "user", "tags"], ...values.map((a, n) => [token(n), "u1", JSON.stringify({ a })])),
  );
  assert.deepEqual(warnings.length, 1);
  assert.match(warnings[0], /^3 rows have a tag that is a number with a comma.*"12,5", on line 2/);
});

test("of two rows with one token, the later gives it its user, in whichever order they come", async (t) => {
  const { gateway, take, fields } = await launchImporter(t);
  for (const [n, query] of [[0, ""], [2, "?overwrite=true"]]) {
    const rows = (text) => [[text, "former", "2020/01/01 10:00:00"], [text, "present", "2025-01-01"]];
    await take(csv(["token", "user_id", "updated_at"], ...rows(token(n)), ...rows(token(n + 1)).reverse()), query);
    assert.deepEqual(await fields([token(n), token(n + 1)], "user"), ["present", "present"]);
  }
  assert.equal((await take(csv(["token", "user", "updated_at"], [token(0), "other", "2026-01-01"]))).skipped, 1);

  await take(`${token(9)}\n`);
  await gateway.expect(200, "POST", "devices", { token: token(9), user: "bob" });
  assert.deepEqual((await take(csv(["token", "user"], [token(9), "ana"]), "?overwrite=true")).skipped_by, { newer: 1 });
});

test("only an id becomes a user", async (t) => {
  const { take, fields } = await launchImporter(t);
  const rows = [
    ["None", "", 7],
    ["#N/A", "", 7],
    ["{}", "", 7],
    ['{"UserId": "u5"}', "", 7],
    [9, "premium", 7],
    [9, "App\\Models\\Driver", 7],
    ['{"name": "Ana"}', "", 7],
  ];
  const report = await take(
    csv(["token", "user_id", "user_type", "owner_id"], ...rows.map((row, n) => [token(n), ...row])),
  );
  assert.deepEqual(await fields(rows.map((_, n) => token(n)), "user"), ["", "", "", "u5", "9", "Driver:9", undefined]);
  assert.deepEqual(report.ignored_columns, ["owner_id", "user_type"]);
});

test("cells and rows that have run together are named, and give nobody another's device", async (t) => {
  const { gateway, load, take, fields } = await launchImporter(t);
  const joined = await take(
    `token\tname\tuser_id\n${token(1)}\t"Bob\t1\n${token(2)}\tAna\t2\n${token(3)}\tiPad 11"\t3\n`,
  );
  assert.match(joined.rejected[0].detail, /stray quote/);
  assert.equal((await load(`${token(1)}\t7\t0\n`)).status, 422);
  assert.match((await take(`token\n${token(1)}\t7\t0\n`)).rejected[0].detail, /more than a token/);
  assert.deepEqual(await gateway.list("devices"), []);

  await take(`token,name,user_id,opted_out\n${token(1)},Bob, Jr,k3,1\n${token(2)},Bob, Jr,1,0\n`);
  assert.deepEqual(await fields([token(1), token(2)], "user", "opted_out"), [" true", undefined]);
  assert.equal((await take(csv(["token", "note"], [token(3), "Try\nINSERT INTO x VALUES (1)"]))).created, 1);
});

test("an opt-out counts for every token of its row, and a date that means never is none", async (t) => {
  const { gateway, take, fields } = await launchImporter(t);
  await gateway.register({ provider: "fcm", token: droid(1) });
  await take(csv(
    ["apns_token", "fcm_token", "opted_in", "unsubscribed", "unsubscribed_at"],
    [token(1), droid(1), "false", "", ""],
    [token(2), "", "true", "2025-01-01", ""],
    [token(3), "", "true", "", "0001-01-01T00:00:00Z"],
  ));
  assert.deepEqual(await fields([token(1), droid(1), token(2), token(3)], "opted_out"), [
    "true",
    "true",
    "true",
    "false",
  ]);
});
