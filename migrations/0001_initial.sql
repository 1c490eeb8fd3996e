-- Times are milliseconds since 1970. Small sets of words are stored as numbers: see Sources/Storage/SQLSupport/Codes.swift.
-- There are no foreign keys, because the log outlives what it speaks of.

-- The last id given out of each kind (SQLite would use a deleted row's id again), and the salt of every apns-id.
CREATE TABLE counters (
    device       INTEGER NOT NULL,
    notification INTEGER NOT NULL,
    push         INTEGER NOT NULL,
    delivery     INTEGER NOT NULL,
    schedule     INTEGER NOT NULL,
    event        INTEGER NOT NULL,
    salt         INTEGER NOT NULL
) STRICT;
INSERT INTO counters VALUES (0, 0, 0, 0, 0, 0, random());

-- Filled and emptied to learn whether a full disk has room again.
CREATE TABLE write_probe (filler BLOB NOT NULL) STRICT;

CREATE TABLE apps (
    id   INTEGER PRIMARY KEY,
    name TEXT NOT NULL UNIQUE
) STRICT;

CREATE TABLE devices (
    id             INTEGER PRIMARY KEY,
    app            INTEGER NOT NULL,
    provider       INTEGER NOT NULL,
    kind           INTEGER NOT NULL,
    environment    INTEGER,
    -- Goes up when the token or the user changes. The queue and the log hold (device_id, binding) in their place.
    binding        INTEGER NOT NULL,
    -- A push queued under an earlier binding than this was for a user who has left.
    owner_binding  INTEGER NOT NULL,
    retired_at     INTEGER,
    permissions    INTEGER,  -- four bits each for authorization, alert, sound and badge
    token          TEXT NOT NULL,
    user           TEXT,
    installation   BLOB,  -- SHA-256 of the secret
    locale         TEXT,
    time_zone      TEXT,
    app_version    TEXT,
    activity       TEXT,
    public_key     BLOB,
    retired_reason TEXT,
    created_at     INTEGER NOT NULL,
    registered_at  INTEGER,
    interests      TEXT  -- JSON: topics and tags, and client_topics and client_tags for those that a client set
) STRICT;
CREATE INDEX devices_by_app ON devices (app);
CREATE UNIQUE INDEX devices_by_token ON devices (token, app);
CREATE INDEX devices_by_user ON devices (user, app) WHERE user IS NOT NULL;
CREATE INDEX devices_by_installation ON devices (installation, app) WHERE installation IS NOT NULL;
CREATE INDEX devices_retired ON devices (app) WHERE retired_at IS NOT NULL;

-- The topics of devices.interests again, in the order in which a fan-out reads them.
CREATE TABLE subscriptions (
    app       INTEGER NOT NULL,
    topic     TEXT NOT NULL,
    device_id INTEGER NOT NULL,
    PRIMARY KEY (app, topic, device_id)
) STRICT, WITHOUT ROWID;

-- What a device's token and user were under each binding but its present one.
CREATE TABLE former_bindings (
    device_id INTEGER NOT NULL,
    binding   INTEGER NOT NULL,
    app       INTEGER NOT NULL,
    token     TEXT,  -- null once it has been erased
    user      TEXT,
    ended_at  INTEGER NOT NULL,
    PRIMARY KEY (device_id, binding)
) STRICT, WITHOUT ROWID;
CREATE INDEX former_bindings_by_end ON former_bindings (ended_at);
CREATE INDEX former_bindings_by_token ON former_bindings (token, app);
CREATE INDEX former_bindings_by_user ON former_bindings (user, app) WHERE user IS NOT NULL;

CREATE TABLE notifications (
    id          INTEGER PRIMARY KEY,
    app         INTEGER NOT NULL,
    created_at  INTEGER NOT NULL,
    status      INTEGER NOT NULL,
    queued      INTEGER NOT NULL,
    accepted    INTEGER NOT NULL,
    failed      INTEGER NOT NULL,
    expired     INTEGER NOT NULL,
    cancelled   INTEGER NOT NULL,
    skipped     INTEGER NOT NULL,
    received    INTEGER NOT NULL,
    opened      INTEGER NOT NULL,
    starts_at   INTEGER,  -- only when it was scheduled
    finished_at INTEGER,
    -- When to look at it unasked: to start it, or to end what nobody has claimed. Null once it is finished.
    wake_at     INTEGER,
    progress    TEXT,  -- how far pacing and the search for expired pushes have come
    label       TEXT
) STRICT;
CREATE INDEX notifications_to_wake ON notifications (wake_at) WHERE wake_at IS NOT NULL;
CREATE INDEX notifications_by_label ON notifications (label, app) WHERE label IS NOT NULL;

-- The JSON that was sent. It is apart from notifications, whose counts would rewrite it at every change.
CREATE TABLE requests (
    notification_id INTEGER PRIMARY KEY,
    is_keyed        INTEGER NOT NULL,  -- then it outlasts retention, until its idempotency key has expired
    rejected        TEXT,
    message         TEXT NOT NULL,
    audience        TEXT NOT NULL
) STRICT;

CREATE TABLE idempotency_keys (
    day             INTEGER NOT NULL,  -- of created_at, so that old keys lie together
    key             BLOB NOT NULL,  -- digest
    app             INTEGER NOT NULL,
    request         BLOB NOT NULL,  -- digest
    notification_id INTEGER NOT NULL,
    created_at      INTEGER NOT NULL,
    PRIMARY KEY (day, key, app)
) STRICT, WITHOUT ROWID;

-- How far the reading of a large audience has come.
CREATE TABLE fan_outs (
    notification_id INTEGER PRIMARY KEY,
    app             INTEGER NOT NULL,
    entry           INTEGER NOT NULL,
    after_device    INTEGER NOT NULL,
    last_device     INTEGER NOT NULL,  -- those registered later are left out
    served          INTEGER NOT NULL   -- the lowest goes next
) STRICT;
CREATE INDEX fan_outs_by_turn ON fan_outs (app, served);

-- The devices that a fan-out has reached by name, so that no other part of its audience reaches them again.
CREATE TABLE fan_out_reached (
    notification_id INTEGER NOT NULL,
    device_id       INTEGER NOT NULL,
    PRIMARY KEY (notification_id, device_id)
) STRICT, WITHOUT ROWID;

-- Deliveries without an outcome. A row leaves in the transaction that logs it.
CREATE TABLE queue (
    lane            INTEGER NOT NULL,  -- app, provider, environment, and small or bulk
    due             INTEGER NOT NULL,
    id              INTEGER NOT NULL,
    notification_id INTEGER NOT NULL,
    device_id       INTEGER,
    binding         INTEGER,
    token           TEXT,  -- only when it is not registered
    first_due       INTEGER NOT NULL,
    expires_at      INTEGER NOT NULL,
    attempts        INTEGER NOT NULL,
    reason          TEXT,
    provider_status INTEGER,
    PRIMARY KEY (lane, due, id)
) STRICT, WITHOUT ROWID;
CREATE INDEX queue_by_notification ON queue (notification_id, id);

-- The log. A row is written once, and ids rise with time.
CREATE TABLE deliveries (
    id              INTEGER PRIMARY KEY,
    app             INTEGER NOT NULL,
    notification_id INTEGER NOT NULL,
    status          INTEGER NOT NULL,
    finished_at     INTEGER NOT NULL,
    push_id         INTEGER,
    device_id       INTEGER,
    binding         INTEGER,
    provider        INTEGER,
    environment     INTEGER,
    attempts        INTEGER NOT NULL,
    provider_status INTEGER,
    muted           INTEGER,  -- 1 when the device had reported that alerts are not allowed
    reason          TEXT,
    provider_id     TEXT,  -- only when it does not follow from push_id
    token           TEXT,  -- only when it is not registered
    user            TEXT   -- only for a user who was named and has no device
) STRICT;
CREATE INDEX deliveries_by_notification ON deliveries (notification_id);
CREATE INDEX deliveries_not_accepted ON deliveries (app) WHERE status <> 0;
-- An index on a random key rewrites a page for every row. These start with a bucket of 8,192 ids, so that writes
-- stay in a few pages; a search probes the buckets, newest first.
CREATE INDEX deliveries_by_device ON deliveries (id >> 13, device_id) WHERE device_id IS NOT NULL;
CREATE INDEX deliveries_by_token ON deliveries (id >> 13, token) WHERE token IS NOT NULL;
CREATE INDEX deliveries_by_user ON deliveries (id >> 13, user) WHERE user IS NOT NULL;

CREATE TABLE receipts (
    notification_id INTEGER NOT NULL,
    device_id       INTEGER NOT NULL,
    received_at     INTEGER NOT NULL,
    opened_at       INTEGER,
    PRIMARY KEY (notification_id, device_id)
) STRICT, WITHOUT ROWID;

CREATE TABLE schedules (
    id                INTEGER PRIMARY KEY,
    app               INTEGER NOT NULL,
    created_at        INTEGER NOT NULL,
    next_at           INTEGER,
    last_notification INTEGER,
    request           TEXT NOT NULL
) STRICT;
CREATE INDEX schedules_by_time ON schedules (next_at);
CREATE INDEX schedules_by_app ON schedules (app, id);

CREATE TABLE channels (
    number        INTEGER PRIMARY KEY,
    app           INTEGER NOT NULL,
    id            TEXT NOT NULL,
    stores_latest INTEGER NOT NULL,
    created_at    INTEGER NOT NULL,
    UNIQUE (app, id)
) STRICT;

-- The log added up, once by the minute and once by the hour.
CREATE TABLE tallies (
    app      INTEGER NOT NULL,
    span     INTEGER NOT NULL,
    start    INTEGER NOT NULL,
    provider INTEGER NOT NULL,  -- -1 for none
    status   INTEGER NOT NULL,
    reason   TEXT NOT NULL,     -- empty for none
    count    INTEGER NOT NULL,
    PRIMARY KEY (app, span, start, provider, status, reason)
) STRICT, WITHOUT ROWID;

-- The outbox: one row for each webhook that is still to be told of something.
CREATE TABLE events (
    id         INTEGER PRIMARY KEY,
    app        INTEGER NOT NULL,
    hook       TEXT NOT NULL,
    kind       INTEGER NOT NULL,
    subject    INTEGER,  -- the id of a device, a delivery or a notification
    health     TEXT,     -- JSON, in place of a subject
    created_at INTEGER NOT NULL,
    due        INTEGER NOT NULL,
    failures   INTEGER NOT NULL,
    is_claimed INTEGER NOT NULL
) STRICT;
CREATE INDEX events_by_hook ON events (hook, app, due);
CREATE INDEX events_claimed ON events (id) WHERE is_claimed = 1;
