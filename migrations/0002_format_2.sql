-- Format 2. The log is not rewritten, so the time that this takes follows the notifications and what is waiting.

-- The provider's own explanation of reason, and the id under which Apple's console finds a sandbox push.
ALTER TABLE deliveries ADD COLUMN detail TEXT;
ALTER TABLE deliveries ADD COLUMN apns_unique_id TEXT;
ALTER TABLE deliveries ADD COLUMN purpose TEXT;

-- How far the reading of a large audience has come. wake_at is now also null while all of a notification's pushes are
-- claimed. progress is no longer used; dropping it would rewrite the table.
ALTER TABLE notifications ADD COLUMN audience_size INTEGER NOT NULL DEFAULT 0;
ALTER TABLE notifications ADD COLUMN audience_read INTEGER NOT NULL DEFAULT 0;
ALTER TABLE notifications ADD COLUMN open_parts INTEGER NOT NULL DEFAULT 0;  -- its rows in fan_out_parts
ALTER TABLE notifications ADD COLUMN is_cut_short INTEGER NOT NULL DEFAULT 0;

-- zone_offset is what time_zone came to, in seconds east of UTC, for the day when the system no longer has that name.
ALTER TABLE requests ADD COLUMN format INTEGER NOT NULL DEFAULT 1;
ALTER TABLE requests ADD COLUMN zone_offset INTEGER;
ALTER TABLE schedules ADD COLUMN zone_offset INTEGER;

-- Pushes that wait. A row leaves when it is claimed or logged.
ALTER TABLE queue RENAME TO old_queue;
DROP INDEX queue_by_notification;
CREATE TABLE queue (
    lane            INTEGER NOT NULL,  -- app, provider, environment and kind
    flow            INTEGER NOT NULL,  -- the large request that it is part of, or 0. Negative when it is parked
    due             INTEGER NOT NULL,
    id              INTEGER NOT NULL,
    notification_id INTEGER NOT NULL,
    first_due       INTEGER NOT NULL,
    expires_at      INTEGER NOT NULL,
    attempts        INTEGER NOT NULL,
    device_id       INTEGER,
    binding         INTEGER,
    provider_status INTEGER,
    token           TEXT,  -- only when it is not registered
    reason          TEXT,
    detail          TEXT,
    by_topic        INTEGER,  -- 1 when only the audience's topics reached the device
    PRIMARY KEY (lane, flow, due, id)
) STRICT, WITHOUT ROWID;
-- The low four bits of a lane are its kind: 1 and 3 are bulk, and 4 is the new one for pushes that were put off.
INSERT INTO queue (
    lane, flow, due, id, notification_id, first_due, expires_at, attempts, device_id, binding, provider_status, token, reason)
SELECT
    CASE WHEN attempts = 0 AND first_due > strftime('%s') * 1000 THEN lane >> 4 << 4 | 4 ELSE lane END,
    CASE WHEN lane & 1 = 1 THEN notification_id ELSE 0 END,
    due, id, notification_id, first_due, expires_at, attempts, device_id, binding, provider_status, token, reason
FROM old_queue;
DROP TABLE old_queue;
CREATE INDEX queue_by_notification ON queue (notification_id, expires_at, id);

-- Pushes that a dispatcher holds, bundled as ClaimBundle explains. There are few, so the table needs no index. Most
-- pushes are never anywhere else.
CREATE TABLE claims (
    id                 INTEGER PRIMARY KEY,  -- the lowest of its pushes' ids
    last_id            INTEGER NOT NULL,
    first_notification INTEGER NOT NULL,
    last_notification  INTEGER NOT NULL,
    claimant           INTEGER NOT NULL,  -- new at each start; the claims of any other go back into the queue
    lane               INTEGER NOT NULL,
    flow               INTEGER NOT NULL,
    due                INTEGER NOT NULL,
    first_due          INTEGER NOT NULL,
    expires_at         INTEGER NOT NULL,
    attempts           INTEGER NOT NULL,
    provider_status    INTEGER,
    reason             TEXT,
    detail             TEXT,
    by_topic           INTEGER,
    numbers            BLOB NOT NULL,
    tokens             TEXT
) STRICT;

-- The pushes in queue and claims, counted.
CREATE TABLE queue_depths (
    lane  INTEGER PRIMARY KEY,
    depth INTEGER NOT NULL
) STRICT;
INSERT INTO queue_depths (lane, depth) SELECT lane, count(*) FROM queue GROUP BY lane;

-- What is still to be read of a large audience. FanOutPart explains the stages.
CREATE TABLE fan_out_parts (
    id              INTEGER PRIMARY KEY,
    notification_id INTEGER NOT NULL,
    stage           INTEGER NOT NULL,
    app             INTEGER NOT NULL,
    flow            INTEGER NOT NULL,
    position        INTEGER NOT NULL,
    after_device    INTEGER NOT NULL,
    last_device     INTEGER NOT NULL,
    names           TEXT  -- JSON, like a request's "to"
) STRICT;
CREATE INDEX fan_out_parts_in_order ON fan_out_parts (notification_id, stage);
INSERT INTO fan_out_parts (id, notification_id, stage, app, flow, position, after_device, last_device)
SELECT -notification_id, notification_id, 1, app, notification_id, entry, after_device, last_device FROM fan_outs;
UPDATE notifications SET open_parts = 1 WHERE id IN (SELECT notification_id FROM fan_outs);
DROP TABLE fan_outs;

-- The size of a scheduled audience only paces its start, so a guess will do.
UPDATE notifications SET audience_size = (SELECT length(audience) / 16 FROM requests WHERE notification_id = id)
WHERE wake_at IS NOT NULL AND status = 3;

-- Finished notifications whose log may not show everyone whom they name. Erasure reads their audiences.
CREATE TABLE unlogged_audiences (notification_id INTEGER PRIMARY KEY) STRICT;
-- Format 1 did not note which were cut short. They are among the cancelled (2), the empty and the large.
INSERT INTO unlogged_audiences (notification_id)
SELECT id FROM notifications
WHERE status = 2 OR accepted + failed + expired + cancelled + skipped NOT BETWEEN 1 AND 49 AND status = 1;
UPDATE notifications SET is_cut_short = 1
WHERE id IN (SELECT notification_id FROM unlogged_audiences)
    AND status = 2 AND queued + accepted + failed + expired + cancelled + skipped = 0;

-- The state of each notification's rate, in microseconds.
CREATE TABLE pacers (
    notification_id INTEGER PRIMARY KEY,
    spent_until     INTEGER NOT NULL,
    booked_until    INTEGER NOT NULL
) STRICT;

-- The latest push with one collapse_id that has left for one recipient.
CREATE TABLE collapse_marks (
    collapse        INTEGER NOT NULL,  -- a digest of the app and the collapse_id
    recipient       INTEGER NOT NULL,  -- a device's id, or a negative digest of a token
    due             INTEGER NOT NULL,
    notification_id INTEGER NOT NULL,
    push_id         INTEGER NOT NULL,
    PRIMARY KEY (collapse, recipient)
) STRICT, WITHOUT ROWID;
CREATE INDEX collapse_marks_by_age ON collapse_marks (due);

-- A tracked push now has its row from the moment that it leaves, so received_at may be null.
ALTER TABLE receipts RENAME TO old_receipts;
CREATE TABLE receipts (
    notification_id INTEGER NOT NULL,
    device_id       INTEGER NOT NULL,
    received_at     INTEGER,
    opened_at       INTEGER,
    PRIMARY KEY (notification_id, device_id)
) STRICT, WITHOUT ROWID;
INSERT INTO receipts (notification_id, device_id, received_at, opened_at)
SELECT notification_id, device_id, received_at, opened_at FROM old_receipts;
DROP TABLE old_receipts;

ALTER TABLE devices ADD COLUMN opted_out INTEGER;
-- A browser's auth secret, and then its public key.
ALTER TABLE devices ADD COLUMN subscription_keys BLOB;
ALTER TABLE notifications ADD COLUMN purpose TEXT;
-- 1 when the purpose was opt-in, for the day when it has left the settings.
ALTER TABLE notifications ADD COLUMN is_opt_in INTEGER;
ALTER TABLE schedules ADD COLUMN is_opt_in INTEGER;
CREATE INDEX notifications_by_purpose ON notifications (purpose, app) WHERE purpose IS NOT NULL;

ALTER TABLE tallies RENAME TO old_tallies;
CREATE TABLE tallies (
    app      INTEGER NOT NULL,
    span     INTEGER NOT NULL,
    start    INTEGER NOT NULL,
    provider INTEGER NOT NULL,  -- -1 for none
    status   INTEGER NOT NULL,
    reason   TEXT NOT NULL,     -- empty for none
    purpose  TEXT NOT NULL,     -- empty for none
    count    INTEGER NOT NULL,
    PRIMARY KEY (app, span, start, provider, status, reason, purpose)
) STRICT, WITHOUT ROWID;
INSERT INTO tallies SELECT app, span, start, provider, status, reason, '', count FROM old_tallies;
DROP TABLE old_tallies;

-- A user, or an installation that has none.
CREATE TABLE people (
    number       INTEGER PRIMARY KEY,
    app          INTEGER NOT NULL,
    user         TEXT,
    installation BLOB,
    record       TEXT NOT NULL  -- JSON: tags, preferences, time_zone, locale and quiet_hours
) STRICT;
CREATE UNIQUE INDEX people_by_user ON people (user, app) WHERE user IS NOT NULL;
CREATE UNIQUE INDEX people_by_installation ON people (installation, app) WHERE installation IS NOT NULL;
CREATE INDEX people_by_app ON people (app) WHERE user IS NOT NULL;

-- What sending counts for a person. Ids follow the order of first use, so a campaign writes the rows one after another.
ALTER TABLE counters ADD COLUMN ledger INTEGER NOT NULL DEFAULT 0;
CREATE TABLE ledgers (
    id           INTEGER PRIMARY KEY,
    app          INTEGER NOT NULL,
    person       TEXT NOT NULL,  -- PersonID.key
    badge        INTEGER NOT NULL,
    needed_until INTEGER NOT NULL,
    uses         TEXT  -- JSON: a purpose, its time, and so on
) STRICT;
CREATE UNIQUE INDEX ledgers_by_person ON ledgers (person, app);

-- What was decided for a person at the first push of a notification.
CREATE TABLE ledger_entries (
    notification_id INTEGER NOT NULL,
    ledger_id       INTEGER NOT NULL,
    is_capped       INTEGER NOT NULL,
    sent_badge      INTEGER,
    PRIMARY KEY (notification_id, ledger_id)
) STRICT, WITHOUT ROWID;

ALTER TABLE notifications ADD COLUMN is_paused INTEGER;
ALTER TABLE notifications ADD COLUMN is_broadcast INTEGER;  -- 1 when it goes to topics or to everyone
ALTER TABLE notifications ADD COLUMN sent_by TEXT;
ALTER TABLE notifications ADD COLUMN trace_id TEXT;
ALTER TABLE notifications ADD COLUMN trace_parent TEXT;  -- the rest of the traceparent header
ALTER TABLE schedules ADD COLUMN sent_by TEXT;
-- A stored audience is compact JSON, in which a quote inside a string has a backslash before it.
UPDATE notifications SET is_broadcast = 1 WHERE id IN (
    SELECT notification_id FROM requests WHERE instr(audience, '"all":true') OR instr(audience, '"topics":["'));
CREATE INDEX notifications_broadcast ON notifications (app) WHERE is_broadcast = 1;
CREATE INDEX notifications_by_trace ON notifications (trace_id) WHERE trace_id IS NOT NULL;
CREATE INDEX notifications_scheduled ON notifications (app) WHERE status = 3;
CREATE INDEX notifications_to_replace ON notifications (label, app) WHERE label IS NOT NULL AND status IN (0, 3);

-- The users that scheduled notifications name.
CREATE TABLE scheduled_users (
    notification_id INTEGER NOT NULL,
    user            TEXT NOT NULL,
    app             INTEGER NOT NULL,
    PRIMARY KEY (notification_id, user)
) STRICT, WITHOUT ROWID;
CREATE INDEX scheduled_users_by_user ON scheduled_users (user, app);
INSERT INTO scheduled_users (notification_id, user, app)
SELECT DISTINCT notifications.id, CAST(entry.value AS TEXT), app
FROM notifications INDEXED BY notifications_scheduled
JOIN requests ON notification_id = notifications.id
JOIN json_each(CASE WHEN json_valid(audience) THEN audience END, '$.users') AS entry
WHERE status = 3 AND entry.value IS NOT NULL;

ALTER TABLE apps ADD COLUMN is_paused INTEGER;
ALTER TABLE apps ADD COLUMN pause_changed_at INTEGER;

-- The rows of devices, counted.
CREATE TABLE device_counts (
    app        INTEGER NOT NULL,
    provider   INTEGER NOT NULL,
    is_retired INTEGER NOT NULL,
    count      INTEGER NOT NULL,
    PRIMARY KEY (app, provider, is_retired)
) STRICT, WITHOUT ROWID;
INSERT INTO device_counts SELECT app, provider, retired_at IS NOT NULL, count(*) FROM devices GROUP BY 1, 2, 3;

CREATE TABLE audit (
    number  INTEGER PRIMARY KEY,
    at      INTEGER NOT NULL,
    key     TEXT,  -- its name
    address TEXT,
    app     TEXT,  -- its name
    action  TEXT NOT NULL,
    subject TEXT
) STRICT;
CREATE INDEX audit_by_time ON audit (at);
CREATE INDEX audit_by_user ON audit (subject) WHERE action = 'user.export';
