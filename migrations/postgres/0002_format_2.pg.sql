-- The changes of ../0002_format_2.sql, which explains them. Only what differs is explained here.

ALTER TABLE deliveries ADD COLUMN detail TEXT, ADD COLUMN apns_unique_id TEXT, ADD COLUMN purpose TEXT;

-- The log is partitioned by buckets of ids, so that retention can drop whole tables. The old log is the first partition.
-- Each partition has a primary key of its own, since a table that is partitioned by an expression cannot.
CREATE TABLE log_partitions (
    first_id BIGINT PRIMARY KEY,  -- its table is deliveries_from_<first_id>
    end_id   BIGINT NOT NULL
);
ALTER TABLE deliveries RENAME TO deliveries_from_0;
ALTER INDEX deliveries_by_notification RENAME TO deliveries_from_0_by_notification;
ALTER INDEX deliveries_not_accepted RENAME TO deliveries_from_0_not_accepted;
ALTER INDEX deliveries_by_device RENAME TO deliveries_from_0_by_device;
ALTER INDEX deliveries_by_token RENAME TO deliveries_from_0_by_token;
ALTER INDEX deliveries_by_user RENAME TO deliveries_from_0_by_user;
CREATE TABLE deliveries (LIKE deliveries_from_0) PARTITION BY RANGE ((id >> 13));
CREATE INDEX deliveries_by_notification ON deliveries (notification_id, id);
CREATE INDEX deliveries_not_accepted ON deliveries (app, id) WHERE status <> 0;
CREATE INDEX deliveries_by_device ON deliveries ((id >> 13), device_id) WHERE device_id IS NOT NULL;
CREATE INDEX deliveries_by_token ON deliveries ((id >> 13), token) WHERE token IS NOT NULL;
CREATE INDEX deliveries_by_user ON deliveries ((id >> 13), "user") WHERE "user" IS NOT NULL;
INSERT INTO log_partitions (first_id, end_id) SELECT 0, ((last_value >> 13) + 128) << 13 FROM delivery_ids;
DO $$ BEGIN
    EXECUTE format(
        'ALTER TABLE deliveries ATTACH PARTITION deliveries_from_0 FOR VALUES FROM (0) TO (%s)',
        (SELECT end_id >> 13 FROM log_partitions));
END $$;

ALTER TABLE notifications
    DROP COLUMN progress,
    ADD COLUMN audience_size BIGINT NOT NULL DEFAULT 0,
    ADD COLUMN audience_read BIGINT NOT NULL DEFAULT 0,
    ADD COLUMN open_parts BIGINT NOT NULL DEFAULT 0,
    ADD COLUMN is_cut_short BIGINT NOT NULL DEFAULT 0,
    ADD COLUMN purpose TEXT COLLATE "C",
    ADD COLUMN is_opt_in BIGINT,
    ADD COLUMN is_paused BIGINT,
    ADD COLUMN is_broadcast BIGINT,
    ADD COLUMN sent_by TEXT,
    ADD COLUMN trace_id TEXT COLLATE "C",
    ADD COLUMN trace_parent TEXT;
CREATE INDEX notifications_by_purpose ON notifications (purpose, app, id) WHERE purpose IS NOT NULL;

-- What a node has changed of a notification whose row another node held. NotificationDeltas.swift explains them.
CREATE TABLE notification_deltas (
    LIKE notifications,
    delta BIGINT GENERATED ALWAYS AS IDENTITY,
    PRIMARY KEY (id, delta)
);

-- What has been withdrawn lately, in the words of NOTIFY, for a node that did not hear it.
CREATE TABLE withdrawals (
    written_by XID8 NOT NULL DEFAULT pg_current_xact_id(),
    written_at TIMESTAMPTZ NOT NULL DEFAULT now(),
    payload    TEXT NOT NULL
);
CREATE INDEX withdrawals_by_transaction ON withdrawals (written_by);
CREATE INDEX withdrawals_by_age ON withdrawals (written_at);

ALTER TABLE requests ADD COLUMN format BIGINT NOT NULL DEFAULT 1, ADD COLUMN zone_offset BIGINT;
ALTER TABLE schedules ADD COLUMN zone_offset BIGINT, ADD COLUMN is_opt_in BIGINT, ADD COLUMN sent_by TEXT;

-- A node takes the ids of pushes a block at a time.
ALTER SEQUENCE push_ids INCREMENT BY 65536;

-- A process takes a new id whenever its claims may have been given to others.
DELETE FROM nodes;
ALTER TABLE nodes ADD COLUMN process BIGINT NOT NULL;

DROP INDEX queue_unclaimed, queue_by_notification;
ALTER TABLE queue
    DROP CONSTRAINT queue_pkey,
    DROP COLUMN owner,
    ADD COLUMN flow BIGINT NOT NULL DEFAULT 0,
    ADD COLUMN detail TEXT,
    ADD COLUMN by_topic BIGINT;
UPDATE queue SET
    lane = CASE WHEN attempts = 0 AND first_due > extract(epoch FROM now()) * 1000 THEN lane >> 4 << 4 | 4 ELSE lane END,
    flow = CASE WHEN lane & 1 = 1 THEN notification_id ELSE 0 END;
ALTER TABLE queue ADD PRIMARY KEY (lane, flow, due, id);
CREATE INDEX queue_by_notification ON queue (notification_id, expires_at, id);

CREATE TABLE claims (
    id              BIGINT NOT NULL,
    claimant        BIGINT NOT NULL,  -- a row of nodes; without one, the claim is abandoned
    lane            BIGINT NOT NULL,
    flow            BIGINT NOT NULL,
    due             BIGINT NOT NULL,
    notification_id BIGINT NOT NULL,
    first_due       BIGINT NOT NULL,
    expires_at      BIGINT NOT NULL,
    attempts        BIGINT NOT NULL,
    device_id       BIGINT,
    binding         BIGINT,
    provider_status BIGINT,
    token           TEXT COLLATE "C",
    reason          TEXT,
    detail          TEXT,
    by_topic        BIGINT,
    PRIMARY KEY (claimant, id)
) WITH (autovacuum_vacuum_scale_factor = 0, autovacuum_vacuum_threshold = 20000, autovacuum_vacuum_cost_delay = 0);

-- Each writing connection adds to sums of its own, so that none waits for another's row. Readers add them up.
ALTER TABLE apps DROP COLUMN queued;
CREATE TABLE queue_depths (
    lane    BIGINT NOT NULL,
    writer  BIGINT NOT NULL DEFAULT 0,
    process BIGINT NOT NULL DEFAULT 0,  -- once it is gone, another takes over the row
    depth   BIGINT NOT NULL,
    PRIMARY KEY (lane, writer)
);
INSERT INTO queue_depths (lane, depth) SELECT lane, count(*) FROM queue GROUP BY lane;
ALTER TABLE tallies
    ADD COLUMN writer BIGINT NOT NULL DEFAULT 0,
    ADD COLUMN purpose TEXT NOT NULL DEFAULT '',
    DROP CONSTRAINT tallies_pkey,
    ADD PRIMARY KEY (app, span, start, provider, status, reason, purpose, writer);

CREATE TABLE fan_out_parts (
    id              BIGINT PRIMARY KEY,
    notification_id BIGINT NOT NULL,
    stage           BIGINT NOT NULL,
    app             BIGINT NOT NULL,
    flow            BIGINT NOT NULL,
    position        BIGINT NOT NULL,
    after_device    BIGINT NOT NULL,
    last_device     BIGINT NOT NULL,
    names           TEXT,
    reserved_by     BIGINT,  -- a process
    reserved_until  BIGINT
);
CREATE INDEX fan_out_parts_in_order ON fan_out_parts (notification_id, stage, id);
INSERT INTO fan_out_parts (id, notification_id, stage, app, flow, position, after_device, last_device)
SELECT -notification_id, notification_id, 1, app, notification_id, entry, after_device, last_device FROM fan_outs;
UPDATE notifications SET open_parts = 1 WHERE id IN (SELECT notification_id FROM fan_outs);
DROP TABLE fan_outs;

UPDATE notifications SET audience_size = (SELECT octet_length(audience) / 16 FROM requests WHERE notification_id = id)
WHERE wake_at IS NOT NULL AND status = 3;

CREATE TABLE unlogged_audiences (notification_id BIGINT PRIMARY KEY);
INSERT INTO unlogged_audiences (notification_id)
SELECT id FROM notifications
WHERE status = 2 OR accepted + failed + expired + cancelled + skipped NOT BETWEEN 1 AND 49 AND status = 1;
UPDATE notifications SET is_cut_short = 1
WHERE id IN (SELECT notification_id FROM unlogged_audiences)
    AND status = 2 AND queued + accepted + failed + expired + cancelled + skipped = 0;

CREATE TABLE pacers (
    notification_id BIGINT PRIMARY KEY,
    spent_until     BIGINT NOT NULL,
    booked_until    BIGINT NOT NULL
);

CREATE TABLE collapse_marks (
    collapse        BIGINT NOT NULL,
    recipient       BIGINT NOT NULL,
    due             BIGINT NOT NULL,
    notification_id BIGINT NOT NULL,
    push_id         BIGINT NOT NULL,
    PRIMARY KEY (collapse, recipient)
);
CREATE INDEX collapse_marks_by_age ON collapse_marks (due);

ALTER TABLE receipts ALTER COLUMN received_at DROP NOT NULL;

ALTER TABLE devices ADD COLUMN opted_out BIGINT;
-- A browser's auth secret, and then its public key.
ALTER TABLE devices ADD COLUMN subscription_keys BYTEA;

CREATE TABLE people (
    number       BIGINT GENERATED BY DEFAULT AS IDENTITY PRIMARY KEY,
    app          BIGINT NOT NULL,
    "user"       TEXT COLLATE "C",
    installation BYTEA,
    record       TEXT NOT NULL
);
CREATE UNIQUE INDEX people_by_user ON people ("user", app) WHERE "user" IS NOT NULL;
CREATE UNIQUE INDEX people_by_installation ON people (installation, app) WHERE installation IS NOT NULL;
CREATE INDEX people_by_app ON people (app, number) WHERE "user" IS NOT NULL;

CREATE SEQUENCE ledger_ids;
CREATE TABLE ledgers (
    id           BIGINT PRIMARY KEY,
    app          BIGINT NOT NULL,
    person       TEXT COLLATE "C" NOT NULL,
    badge        BIGINT NOT NULL,
    needed_until BIGINT NOT NULL,
    uses         TEXT
) WITH (fillfactor = 70);  -- so that a row's next version fits on its page, and the indexes stay as they are
CREATE UNIQUE INDEX ledgers_by_person ON ledgers (person, app);

CREATE TABLE ledger_entries (
    notification_id BIGINT NOT NULL,
    ledger_id       BIGINT NOT NULL,
    is_capped       BIGINT NOT NULL,
    sent_badge      BIGINT,
    PRIMARY KEY (notification_id, ledger_id)
);

UPDATE notifications SET is_broadcast = 1 WHERE id IN (
    SELECT notification_id FROM requests WHERE strpos(audience, '"all":true') + strpos(audience, '"topics":["') > 0);
CREATE INDEX notifications_broadcast ON notifications (app, id) WHERE is_broadcast = 1;
CREATE INDEX notifications_by_trace ON notifications (trace_id, id) WHERE trace_id IS NOT NULL;
CREATE INDEX notifications_scheduled ON notifications (app, id) WHERE status = 3;
CREATE INDEX notifications_to_replace ON notifications (label, app, id) WHERE label IS NOT NULL AND status IN (0, 3);

CREATE TABLE scheduled_users (
    notification_id BIGINT NOT NULL,
    "user"          TEXT COLLATE "C" NOT NULL,
    app             BIGINT NOT NULL,
    PRIMARY KEY (notification_id, "user")
);
CREATE INDEX scheduled_users_by_user ON scheduled_users ("user", app, notification_id);
-- PostgreSQL cannot read an escaped NUL, which a rejected token may hold.
WITH scheduled AS MATERIALIZED (
    SELECT id, app, CAST(replace(audience, '\u0000', '\u0020') AS json) -> 'users' AS users
    FROM notifications JOIN requests ON notification_id = id WHERE status = 3)
INSERT INTO scheduled_users (notification_id, "user", app)
SELECT DISTINCT id, name, app
FROM scheduled, json_array_elements_text(CASE WHEN json_typeof(users) = 'array' THEN users END) AS name
WHERE name IS NOT NULL;

ALTER TABLE apps ADD COLUMN is_paused BIGINT, ADD COLUMN pause_changed_at BIGINT;

-- Each commit adds rows of its own, so that none waits for another. Readers add them up, and retention folds them.
CREATE TABLE device_counts (
    app        BIGINT NOT NULL,
    provider   BIGINT NOT NULL,
    is_retired BIGINT NOT NULL,
    count      BIGINT NOT NULL
);
INSERT INTO device_counts
SELECT app, provider, CAST(retired_at IS NOT NULL AS integer), count(*) FROM devices GROUP BY 1, 2, 3;

CREATE TABLE audit (
    number  BIGINT GENERATED BY DEFAULT AS IDENTITY PRIMARY KEY,
    at      BIGINT NOT NULL,
    key     TEXT,
    address TEXT,
    app     TEXT,
    action  TEXT NOT NULL,
    subject TEXT COLLATE "C"
);
CREATE INDEX audit_by_time ON audit (at, number);
CREATE INDEX audit_by_user ON audit (subject) WHERE action = 'user.export';
