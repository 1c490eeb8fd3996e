#if Postgres
    import Engine
    import Model
    import SQLSupport

    /// Devices and installations are locked by key, in sorted order. Two nodes that create one token conflict on its index,
    /// and the loser runs again.
    extension PostgresTransaction: DeviceWriting {
        func lockInstallations(_ ids: [Installation], app: AppID) throws -> Deferred<[StoredInstallation]> {
            // The first eight bytes of a digest are as good a key as the whole.
            let keys: [Int] = Set(ids.map { $0.digest.prefix(8).reduce(0) { $0 << 8 | Int($1) } }).sorted()
            try send(for: keys, "SELECT pg_advisory_xact_lock(key) FROM unnest($1) AS key")
            let found: Deferred<[StoredInstallation]> = try query(
                for: ids,
                #"SELECT digest, app, "user", record FROM installations WHERE digest = ANY ($1) AND app + 0 = $2"#,
                [app], StoredInstallation.init)
            let sql: String = """
                SELECT \(DeviceRows.wholeColumns) FROM set_aside AS devices
                WHERE installation = ANY ($1) AND app + 0 = $2 ORDER BY installation, app, position
                """
            return try query(for: ids, sql, [app], SetAsideDevice.init).map { devices in
                let lists: [Installation?: [SetAsideDevice]] = Dictionary(grouping: devices, by: \.device.installation)
                var installations: [StoredInstallation] = try found.get()
                for index in installations.indices {
                    installations[index].setAside = lists[installations[index].id] ?? []
                }
                return installations
            }
        }

        func lockDevices(tokens: [DeviceToken], ids: [DeviceID], app: AppID) throws -> Deferred<[StoredDevice]> {
            let sql: String = """
                SELECT \(DeviceRows.wholeColumns) FROM devices
                WHERE app + 0 = $3 AND id = ANY ($2 || ARRAY(
                    SELECT (SELECT id FROM devices WHERE token = key AND app = $3) FROM unnest($1) AS key))
                ORDER BY id FOR UPDATE
                """
            return try query(sql, [tokens, ids, app], StoredDevice.init)
        }

        func members(of installations: [Installation], app: AppID) throws -> Deferred<[[InstallationMember]]> {
            let sql: String = """
                SELECT place, found.* FROM unnest($1) WITH ORDINALITY AS asked (key, place)
                CROSS JOIN LATERAL (
                    SELECT id, token, kind, registered_at FROM devices WHERE installation = key AND app + 0 = $2 OFFSET 0) AS found
                """
            return try grouped(for: installations, sql, [app], InstallationMember.init)
        }

        func apply(_ changes: DeviceChanges) throws {
            try send(for: changes.deleted, "DELETE FROM devices WHERE id = ANY ($1)")
            try update(changes.rekeyed, in: DeviceRows.profileAndKeys)
            try update(changes.updated, in: DeviceRows.profile)
            try update(changes.renewed, in: DeviceRows.renewals)
            try insert(changes.created, into: DeviceRows.whole)
            try insert(changes.endedBindings.map { (changes.app, $0) }, into: DeviceRows.formerBindings)
            try send(
                for: changes.unsubscribed.map(\.topic),
                """
                DELETE FROM subscriptions WHERE ctid = ANY (ARRAY(
                    SELECT (SELECT ctid FROM subscriptions WHERE app = $3 AND topic = gone.topic AND device_id = gone.device)
                    FROM unnest($1, $2) AS gone (topic, device)))
                """, [changes.unsubscribed.map(\.device), changes.app])
            try insert(changes.subscribed.map { (changes.app, $0) }, into: DeviceRows.subscriptions)

            let app: [any Parameter] = [changes.app]
            try send(
                for: changes.registeredAgain,
                "DELETE FROM former_tokens WHERE pseudonym = ANY ($1) AND app = $2", app)
            try upsert(changes.formerTokens, into: CustodyRows.formerTokens, key: "pseudonym", "app")
            try send(
                for: changes.removedInstallations, "DELETE FROM installations WHERE digest = ANY ($1) AND app + 0 = $2",
                app)
            try upsert(changes.installations, into: CustodyRows.installations, key: "digest", "app")
            try send(
                for: changes.setAside.map(\.installation),
                "DELETE FROM set_aside WHERE installation = ANY ($1) AND app + 0 = $2", app)
            try insert(changes.setAsideRows, into: CustodyRows.setAside)
            try send(for: changes.erasedTokens, "DELETE FROM set_aside WHERE token = ANY ($1) AND app + 0 = $2", app)
        }

        func lockStandings(of ids: [DeviceID]) throws -> Deferred<[DeviceStanding]> {
            try query(
                for: ids,
                "SELECT \(DeviceRows.standingColumns) FROM devices WHERE id = ANY ($1) ORDER BY id FOR UPDATE", [],
                DeviceStanding.init)
        }

        func save(_ standings: [DeviceStanding]) throws { try update(standings, in: DeviceRows.standings) }

        func adjustDeviceCounts(by changes: [DeviceCohort: Int]) throws {
            try insert(Array(changes), into: DeviceRows.counts)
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

        func countMembers(of topics: [Name], range: DeviceRange, app: AppID, limit: Int) throws -> Deferred<MemberCount>
        {
            let members: String =
                topics.isEmpty
                ? "SELECT CAST(1 AS bigint) AS place, id FROM devices WHERE app = $1 AND id > $2 AND id <= $3 ORDER BY id LIMIT $4"
                : """
                SELECT place, device_id AS id FROM unnest($5) WITH ORDINALITY AS asked (key, place)
                CROSS JOIN LATERAL (
                    SELECT device_id FROM subscriptions
                    WHERE app = $1 AND topic = key AND device_id > CASE WHEN place = 1 THEN $2 ELSE 0 END AND device_id <= $3
                    ORDER BY device_id) AS found
                LIMIT $4
                """
            let sql: String = """
                WITH members AS (\(members)), totals AS (SELECT count(*) AS count, max(place) AS place FROM members)
                SELECT count, place, (SELECT max(id) FROM members WHERE place = totals.place) AS last FROM totals
                """
            return try query(sql, [app, range.after, range.last, limit, topics]) { row in
                MemberCount(
                    count: row.int("count"),
                    stop: row.int("count") < limit ? nil : (row.int("place") - 1, row.int("last")))
            }.map { $0.first ?? MemberCount(count: 0, stop: nil) }
        }
    }
#endif
