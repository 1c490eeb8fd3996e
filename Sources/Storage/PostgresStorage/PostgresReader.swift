#if Postgres
    import Basics
    import Engine
    import Model
    import SQLSupport

    /// A connection that only reads. It opens no transaction, so each answer costs one round trip and holds back no vacuum.
    final class PostgresReader: Connection, Reader, @unchecked Sendable {
        func read<Value>(_ calls: () throws -> Value) throws -> Value {
            dropIfStale()
            do { return try calls() } catch {
                disconnect()  // Answers that nobody will ask for may still be on their way.
                throw error
            }
        }

        // MARK: Devices

        func devices(_ ids: [DeviceID], app: AppID) throws -> [Device] {
            try query(
                for: ids, "SELECT \(DeviceRows.wholeColumns) FROM devices WHERE id = ANY ($1) AND app + 0 = $2", [app]
            ) { try StoredDevice($0).device }.get()
        }

        func deviceCandidates(_ query: DeviceQuery, before: Int, app: AppID, limit: Int) throws -> [Candidate] {
            let (sql, key): (String, any Parameter) =
                if let token = query.token {
                    ("SELECT id, true AS may_match FROM devices WHERE token = $1 AND app = $2 AND id + 0 < $3", token)
                } else if let user = query.user {
                    (
                        #"SELECT id, true AS may_match FROM devices WHERE "user" = $1 AND app = $2 AND id < $3 ORDER BY id DESC"#,
                        user
                    )
                } else if let topic = query.topic {
                    (
                        "SELECT device_id AS id, true AS may_match FROM subscriptions WHERE topic = $1 AND app = $2 AND device_id < $3 ORDER BY id DESC",
                        topic
                    )
                } else if query.wantsRetired {
                    (
                        "SELECT id, $1 AS may_match FROM devices WHERE retired_at IS NOT NULL AND app = $2 AND id < $3 ORDER BY id DESC",
                        1
                    )
                } else {
                    (
                        "SELECT id, $1 = 0 OR interests IS NOT NULL AS may_match FROM devices WHERE app = $2 AND id < $3 ORDER BY id DESC",
                        query.tags.count
                    )
                }
            return try all(sql + " LIMIT $4", [key, app, before, limit], Candidate.init)
        }

        func standings(after: Int, onlyRetired: Bool, app: AppID, limit: Int) throws -> [DeviceStanding] {
            let sql: String = """
                SELECT \(DeviceRows.standingColumns) FROM devices
                WHERE app = $1 AND id > $2 \(onlyRetired ? "AND retired_at IS NOT NULL" : "") ORDER BY id LIMIT $3
                """
            return try all(sql, [app, after, limit], DeviceStanding.init)
        }

        func deviceCounts(app: AppID) throws -> [DeviceCohort: Int] {
            let sql: String = """
                SELECT app, provider, is_retired, CAST(sum(count) AS bigint) AS count FROM device_counts
                WHERE app = $1 GROUP BY 1, 2, 3
                """
            return Dictionary(try all(sql, [app]) { (try DeviceCohort($0), $0.int("count")) }, uniquingKeysWith: +)
        }

        func bindings(ofUser user: Name?, tokens: [DeviceToken], app: AppID, limit: Int) throws -> [BindingRecord] {
            let present: String =
                #"SELECT id AS device_id, binding, token, "user", CAST(NULL AS bigint) AS ended_at FROM devices"#
            let former: String = #"SELECT device_id, binding, token, "user", ended_at FROM former_bindings"#
            let sql: String = """
                \(present) WHERE "user" = $1 AND app + 0 = $3
                UNION ALL \(former) WHERE "user" = $1 AND app = $3
                UNION ALL \(present) WHERE token = ANY ($2) AND app + 0 = $3
                UNION ALL \(former) WHERE token = ANY ($2) AND app = $3
                LIMIT $4
                """
            return try all(sql, [user, tokens, app, limit], BindingRecord.init)
        }

        func bindings(_ bindings: [Binding]) throws -> Deferred<[BindingRecord]> {
            let sql: String = """
                SELECT found.* FROM unnest($1, $2) AS asked (device, version)
                CROSS JOIN LATERAL (
                    SELECT id AS device_id, binding, token, "user", CAST(NULL AS bigint) AS ended_at FROM devices
                    WHERE id = device AND binding = version
                    UNION ALL SELECT device_id, binding, token, "user", ended_at FROM former_bindings
                    WHERE device_id = device AND binding = version
                    LIMIT 1) AS found
                """
            return try query(for: bindings.map(\.device), sql, [bindings.map(\.version)], BindingRecord.init)
        }

        func erasureTimes(of pseudonyms: [Int], app: AppID) throws -> [Int: Timestamp] {
            let sql: String = "SELECT pseudonym, erased_at FROM erasures WHERE pseudonym = ANY ($1) AND app = $2"
            return Dictionary(
                try query(for: pseudonyms, sql, [app]) { ($0.int("pseudonym"), $0.time("erased_at")) }.get(),
                uniquingKeysWith: max)
        }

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

        // MARK: People

        func ledger(of person: PersonID, app: AppID) throws -> Ledger? {
            try all(
                "SELECT id, badge, uses, needed_until FROM ledgers WHERE person = $1 AND app = $2", [person.key, app],
                Ledger.init
            ).first
        }

        func record(ofUser user: Name, app: AppID) throws -> StoredPerson? {
            let sql: String = #"SELECT \#(PeopleRows.columns) FROM people WHERE "user" = $1 AND app + 0 = $2"#
            return try all(sql, [user, app], StoredPerson.init).first
        }

        func users(before: Int, app: AppID, limit: Int) throws -> [StoredPerson] {
            let sql: String = """
                SELECT \(PeopleRows.columns) FROM people
                WHERE app = $1 AND "user" IS NOT NULL AND number < $2
                ORDER BY number DESC LIMIT $3
                """
            return try all(sql, [app, before, limit], StoredPerson.init)
        }

        // MARK: Notifications

        func notifications(_ ids: [NotificationID], app: AppID) throws -> [Notification] {
            let sql: String = """
                SELECT \(NotificationRows.columns), CAST(NULL AS bigint) AS delta,
                    (SELECT rejected FROM requests WHERE notification_id = id) AS rejected
                FROM notifications WHERE id = ANY ($1) AND app + 0 = $2
                UNION ALL SELECT \(NotificationRows.columns), delta, NULL FROM notification_deltas WHERE id = ANY ($1)
                """
            let rows: [(NotificationRecord, Int?)] = try query(for: ids, sql, [app]) {
                (NotificationRecord(app: app, notification: try Notification($0)), $0.optionalInt("delta"))
            }.get()
            return TakenNotification.gather(rows).map(\.record.notification)
        }

        func notificationCandidates(_ query: NotificationQuery, ids: Range<Int>, app: AppID, limit: Int) throws
            -> [Candidate]
        {
            let condition: String =
                switch query.narrowestIndex {
                case .user:
                    #"id = ANY (ARRAY(SELECT notification_id FROM scheduled_users WHERE "user" = $5 AND app = $1))"#
                case .trace: "trace_id = $5"
                case .label: "label = $5 AND app = $1"
                case .scheduled: "status = 3 AND app = $1"
                case .broadcast: "is_broadcast = 1 AND app = $1"
                case .purpose: "purpose = $5 AND app = $1"
                case .none: "true"
                }
            let sql: String = """
                SELECT id, app = $1 AND status = coalesce($2, status) AND ($7 IS NULL OR sent_by = $7) AS may_match
                FROM notifications WHERE id >= $3 AND id < $4 AND \(condition)
                ORDER BY id DESC LIMIT $6
                """
            return try all(
                sql, [app, query.status?.code, ids.lowerBound, ids.upperBound, query.indexKey, limit, query.sender],
                Candidate.init)
        }

        func summaries(of ids: [NotificationID], app: AppID) throws -> [RequestSummary] {
            let sql: String = """
                SELECT id, label, trace_id, trace_parent,
                    (SELECT message FROM requests WHERE notification_id = id AND octet_length(message) <= $3) AS message
                FROM notifications WHERE id = ANY ($1) AND app + 0 = $2
                """
            return try query(for: ids, sql, [app, Headline.messageLimit], RequestSummary.init).get()
        }

        func oldestNotifications(after: Int, limit: Int) throws -> [(record: NotificationRecord, isKeyed: Bool)] {
            let sql: String = """
                SELECT \(NotificationRows.columns), (SELECT is_keyed FROM requests WHERE notification_id = id) AS is_keyed
                FROM notifications WHERE id > $1 ORDER BY id LIMIT $2
                """
            return try all(sql, [after, limit]) { (try NotificationRecord($0), $0.flag("is_keyed")) }
        }

        func notifications(filteringBy names: [String], app: AppID) throws -> [NotificationID] {
            try all("SELECT notification_id FROM filter_names WHERE name = ANY ($1) AND app = $2", [names, app]) {
                $0.notification("notification_id")
            }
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

        func auditEntries(before: Cursor, since: Timestamp, limit: Int) throws -> [(number: Int, entry: AuditEntry)] {
            let sql: String = """
                SELECT \(ControlRows.auditColumns) FROM audit WHERE (at, number) < ($1, $2) AND at >= $3
                ORDER BY at DESC, number DESC LIMIT $4
                """
            return try all(sql, [before.major, before.minor, since, limit]) { ($0.int("number"), try AuditEntry($0)) }
        }

        func schedules(ids: Range<Int>, app: AppID, limit: Int) throws -> [ScheduleRecord] {
            let sql: String =
                "SELECT \(NotificationRows.scheduleColumns) FROM schedules WHERE app = $1 AND id >= $2 AND id < $3 ORDER BY id DESC LIMIT $4"
            return try all(sql, [app, ids.lowerBound, ids.upperBound, limit], ScheduleRecord.init)
        }

        func channel(_ id: ChannelID, app: AppID) throws -> BroadcastChannel? {
            try all(
                "SELECT id, stores_latest, created_at FROM channels WHERE app = $1 AND id = $2", [app, id.description],
                BroadcastChannel.init
            ).first
        }

        func channels(before: Int, app: AppID, limit: Int) throws -> [(number: Int, channel: BroadcastChannel)] {
            let sql: String =
                "SELECT number, id, stores_latest, created_at FROM channels WHERE app = $1 AND number < $2 ORDER BY number DESC LIMIT $3"
            return try all(sql, [app, before, limit]) { ($0.int("number"), try BroadcastChannel($0)) }
        }
    }
#endif
