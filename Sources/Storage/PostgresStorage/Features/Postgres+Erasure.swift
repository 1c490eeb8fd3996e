#if Postgres
    import Basics
    import Engine
    import Model
    import SQLSupport

    extension PostgresTransaction: ErasureWriting {
        func removeLabels(of ids: [NotificationID]) throws {
            try send(for: ids, "UPDATE notifications SET label = NULL WHERE id = ANY ($1) AND label IS NOT NULL")
        }

        func add(_ names: [FilterName]) throws { try insert(names, into: ControlRows.filterNames) }

        func noteErasure(of pseudonym: Int, app: AppID, now: Timestamp) throws {
            try send(
                """
                INSERT INTO erasures VALUES ($1, $2, $3)
                ON CONFLICT (pseudonym, app) DO UPDATE SET erased_at = greatest($3, erasures.erased_at + 1)
                """, [pseudonym, app, now])
        }

        func forgetMentions(of user: Name, app: AppID) throws {
            try send(#"DELETE FROM opt_outs WHERE "user" = $1 AND app = $2"#, [user, app])
            try send("DELETE FROM filter_names WHERE name = $1 AND app = $2", [user, app])
            try send(#"DELETE FROM scheduled_users WHERE "user" = $1 AND app = $2"#, [user, app])
            try send(
                """
                UPDATE audit SET subject = NULL
                WHERE \(ControlRows.isAboutUser) AND subject = $1 AND app = (SELECT name FROM apps WHERE id = $2)
                """, [user, app])
        }

        func blankHistory(user: Name, tokens: [DeviceToken], app: AppID) throws {
            try send(
                #"UPDATE former_bindings SET token = NULL, "user" = NULL WHERE "user" = $1 AND app = $2"#, [user, app])
            try send(for: tokens, "UPDATE former_bindings SET token = NULL WHERE token = ANY ($1) AND app = $2", [app])
            try send(
                """
                UPDATE former_tokens SET displaced_user = NULL, custody = CAST(CAST(custody AS jsonb) - 'displaced' AS text)
                WHERE displaced_user = $1 AND app = $2
                """, [user, app])
        }

        func blankLogEntries(_ ids: [Int]) throws {
            try send(for: ids, #"UPDATE deliveries SET token = NULL, "user" = NULL WHERE id = ANY ($1)"#)
        }

        func save(_ requests: [StoredRequest]) throws { try update(requests, in: NotificationRows.texts) }

        func markUnlogged(_ ids: [NotificationID]) throws {
            try insert(ids, into: NotificationRows.unlogged, onConflict: "DO NOTHING")
        }

        func takeQueued(of id: NotificationID, to tokens: [DeviceToken]) throws -> Deferred<[QueuedPush]> {
            try take(from: "queue", "notification_id = $1 AND token = ANY ($2)", [id, tokens])
        }

        func lockNamedParts(of id: NotificationID) throws -> Deferred<[FanOutPart]> {
            let sql: String = """
                SELECT \(QueueRows.partColumns) FROM fan_out_parts
                WHERE notification_id = $1 AND stage BETWEEN $2 AND $3
                ORDER BY stage, id FOR UPDATE
                """
            return try query(sql, [id, FanOutPart.Stage.names.code, FanOutPart.Stage.user.code], FanOutPart.init)
        }

        /// Removes the rows that `selection` picks, passing over those that another node is removing.
        func take(from table: String, _ selection: String, _ parameters: [any Parameter]) throws -> Deferred<
            [QueuedPush]
        > {
            let sql: String = """
                DELETE FROM \(table) WHERE ctid = ANY (ARRAY(SELECT ctid FROM \(table) WHERE \(selection) FOR UPDATE SKIP LOCKED))
                RETURNING \(QueueRows.columns)
                """
            return try query(sql, parameters, QueuedPush.init)
        }
    }

    extension Connection: ErasureSource {
        func erasureTimes(of pseudonyms: [Int], app: AppID) throws -> [Int: Timestamp] {
            let sql: String = "SELECT pseudonym, erased_at FROM erasures WHERE pseudonym = ANY ($1) AND app = $2"
            return Dictionary(
                try query(for: pseudonyms, sql, [app]) { ($0.int("pseudonym"), $0.time("erased_at")) }.get(),
                uniquingKeysWith: max)
        }
    }

    extension PostgresReader: ErasureReading {
        func traces(of user: Name, app: AppID) throws -> UserTraces {
            let setAside: Deferred<[SetAsideDevice]> = try query(
                #"SELECT \#(DeviceRows.wholeColumns) FROM set_aside AS devices WHERE "user" = $1 AND app + 0 = $2"#,
                [user, app],
                SetAsideDevice.init)
            let installations: Deferred<[Installation]> = try query(
                #"SELECT digest FROM installations WHERE "user" = $1 AND app + 0 = $2"#, [user, app]
            ) { Installation(digest: $0.bytes("digest") ?? []) }
            let sql: String = """
                SELECT id, \(CustodyRows.columns) FROM devices WHERE displaced_user = $1 AND app + 0 = $2
                UNION ALL SELECT NULL, \(CustodyRows.columns) FROM former_tokens WHERE displaced_user = $1 AND app + 0 = $2
                """
            var traces = UserTraces()
            traces.displaced = try all(sql, [user, app], UserTraces.displaced)
            traces.setAside = try setAside.get()
            traces.installations = try installations.get()
            return traces
        }

        func auditEntries(about user: Name, app: AppID) throws -> [AuditEntry] {
            let sql: String = """
                SELECT \(ControlRows.auditColumns) FROM audit
                WHERE \(ControlRows.isAboutUser) AND subject = $1 AND app = (SELECT name FROM apps WHERE id = $2) ORDER BY number
                """
            return try all(sql, [user, app], AuditEntry.init)
        }

        func notifications(filteringBy names: [String], app: AppID) throws -> [NotificationID] {
            try all("SELECT notification_id FROM filter_names WHERE name = ANY ($1) AND app = $2", [names, app]) {
                $0.notification("notification_id")
            }
        }

        func queuePlaces(of devices: [DeviceID], app: AppID) throws -> [QueuePlace] {
            let lanes: Range<Int> = Lane.codes(ofApp: app)
            let sql: String =
                "SELECT notification_id, expires_at, id FROM queue WHERE lane >= $1 AND lane < $2 AND device_id = ANY ($3)"
            return try all(sql, [lanes.lowerBound, lanes.upperBound, devices], QueuePlace.init)
        }

        func notificationsNotWhollyLogged(app: AppID) throws -> [NotificationID] {
            let sql: String = """
                SELECT id FROM notifications WHERE app = $1 AND wake_at IS NOT NULL
                UNION ALL SELECT id FROM notification_deltas WHERE app = $1
                UNION ALL SELECT notification_id FROM claims WHERE lane >> 12 = $1
                UNION ALL SELECT notification_id FROM unlogged_audiences
                WHERE (SELECT app FROM notifications WHERE id = notification_id) = $1
                """
            return try all(sql, [app]) { $0.notification("id") }
        }
    }
#endif
