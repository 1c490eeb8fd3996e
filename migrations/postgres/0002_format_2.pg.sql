-- The changes of ../0002_format_2.sql, which explains them. Only what differs is explained here.

ALTER TABLE deliveries ADD COLUMN detail TEXT, ADD COLUMN apns_unique_id TEXT;

ALTER TABLE notifications
    DROP COLUMN progress,
    ADD COLUMN audience_size BIGINT NOT NULL DEFAULT 0,
    ADD COLUMN audience_read BIGINT NOT NULL DEFAULT 0,
    ADD COLUMN open_parts BIGINT NOT NULL DEFAULT 0,
    ADD COLUMN is_cut_short BIGINT NOT NULL DEFAULT 0;

ALTER TABLE requests ADD COLUMN format BIGINT NOT NULL DEFAULT 1, ADD COLUMN zone_offset BIGINT;
ALTER TABLE schedules ADD COLUMN zone_offset BIGINT;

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
    ADD COLUMN detail TEXT;
UPDATE queue SET
    lane = CASE WHEN attempts = 0 AND first_due > extract(epoch FROM now()) * 1000 THEN lane >> 4 << 4 | 4 ELSE lane END,
    flow = CASE WHEN lane & 1 = 1 THEN notification_id ELSE 0 END;
ALTER TABLE queue ADD PRIMARY KEY (lane, flow, due, id);
CREATE INDEX queue_by_notification ON queue (notification_id, expires_at, id);

CREATE TABLE claims (
    id              BIGINT PRIMARY KEY,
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
    detail          TEXT
) WITH (autovacuum_vacuum_scale_factor = 0, autovacuum_vacuum_threshold = 20000, autovacuum_vacuum_cost_delay = 0);

-- Each process adds to sums of its own, so that none waits for another's row. Readers add them up. Writer 0 has what
-- processes that are gone have left.
ALTER TABLE apps DROP COLUMN queued;
CREATE TABLE queue_depths (
    lane   BIGINT NOT NULL,
    writer BIGINT NOT NULL DEFAULT 0,
    depth  BIGINT NOT NULL,
    PRIMARY KEY (lane, writer)
);
INSERT INTO queue_depths (lane, depth) SELECT lane, count(*) FROM queue GROUP BY lane;
ALTER TABLE tallies
    ADD COLUMN writer BIGINT NOT NULL DEFAULT 0,
    DROP CONSTRAINT tallies_pkey,
    ADD PRIMARY KEY (app, span, start, provider, status, reason, writer);

CREATE TABLE fan_out_parts (
    id              BIGINT PRIMARY KEY,
    notification_id BIGINT NOT NULL,
    stage           BIGINT NOT NULL,
    app             BIGINT NOT NULL,
    flow            BIGINT NOT NULL,
    position        BIGINT NOT NULL,
    after_device    BIGINT NOT NULL,
    last_device     BIGINT NOT NULL,
    names           TEXT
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
