#if Postgres
    import Basics
    import Engine
    import Model
    import SQLSupport

    extension PostgresTransaction: ControlWriting {
        func setPaused(_ isPaused: Bool, app: AppID, now: Timestamp) throws {
            try send(
                "UPDATE apps SET is_paused = $1, pause_changed_at = greatest($2, pause_changed_at + 1) WHERE id = $3",
                [isPaused ? 1 : 0, now, app])
        }

        func lockNotifications(_ ids: [NotificationID]) throws {
            try send(for: ids, "SELECT id FROM notifications WHERE id = ANY ($1) ORDER BY id FOR UPDATE")
        }

        /// It reads after it has locked, in a statement of its own, so that it sees what the last holder has added.
        func lockUnfinished(labelled keys: [LabelKey], after: Int, limitEach: Int) throws -> Deferred<
            [[NotificationID]]
        > {
            try send(
                for: keys.map(\.label),
                """
                SELECT pg_advisory_xact_lock(key) FROM (
                    SELECT hashtextextended(current_schema() || label, app) AS key FROM unnest($1, $2) AS asked (label, app)
                    ORDER BY key OFFSET 0) AS sorted
                """, [keys.map(\.app)])
            let sql: String = """
                SELECT place, id FROM unnest($1, $2) WITH ORDINALITY AS asked (wanted, owner, place)
                CROSS JOIN LATERAL (
                    SELECT id FROM notifications WHERE label = wanted AND app = owner AND status IN (0, 3) AND id > $3
                    ORDER BY id LIMIT $4) AS found
                """
            return try grouped(for: keys.map(\.label), sql, [keys.map(\.app), after, limitEach]) {
                $0.notification("id")
            }
        }

        func removeLabels(of ids: [NotificationID]) throws {
            try send(for: ids, "UPDATE notifications SET label = NULL WHERE id = ANY ($1) AND label IS NOT NULL")
        }

        func add(_ names: [FilterName]) throws { try insert(names, into: ControlRows.filterNames) }
        func add(_ users: [ScheduledUser]) throws { try insert(users, into: ControlRows.scheduledUsers) }

        func removeScheduledUsers(of ids: [NotificationID]) throws {
            try send(for: ids, "DELETE FROM scheduled_users WHERE notification_id = ANY ($1)")
        }

        func add(_ entry: AuditEntry) throws { try insert([entry], into: ControlRows.audit) }

        func noteErasure(of pseudonym: Int, app: AppID, now: Timestamp) throws {
            try send(
                """
                INSERT INTO erasures VALUES ($1, $2, $3)
                ON CONFLICT (pseudonym, app) DO UPDATE SET erased_at = greatest($3, erasures.erased_at + 1)
                """, [pseudonym, app, now])
        }

        func forgetMentions(of user: Name, app: AppID) throws {
            try send("DELETE FROM filter_names WHERE name = $1 AND app = $2", [user, app])
            try send(#"DELETE FROM scheduled_users WHERE "user" = $1 AND app = $2"#, [user, app])
            try send(
                """
                UPDATE audit SET subject = NULL
                WHERE action = 'user.export' AND subject = $1 AND app = (SELECT name FROM apps WHERE id = $2)
                """, [user, app])
        }
    }
#endif
