import Model

extension Reader {
    func devices(_ query: DeviceQuery, page: PageRequest, app: Int) throws -> Page<Device> {
        var pager = Pager<Device>(page)
        try pager.fill(from: try candidates(for: query).bind(app).bind(page.cursor?.major ?? .max)) { [database] id in
            try database.device(DeviceID(number: id), app: app).map(\.device).flatMap { query.matches($0) ? $0 : nil }
        }
        return pager.page
    }

    /// By the narrowest index that the query allows. The app and the cursor are still to be bound.
    private func candidates(for query: DeviceQuery) throws -> Statement {
        if let token = query.token {
            return try database.sql("SELECT id, 1 FROM devices WHERE token = ? AND app = ? AND id < ?").bind(token.text)
        }
        if let user = query.user {
            return try database.sql(
                """
                SELECT id, 1 FROM devices INDEXED BY devices_by_user WHERE user = ? AND app = ? AND id < ? ORDER BY id
                DESC
                """
            ).bind(user.text)
        }
        if let topic = query.topic {
            return try database.sql(
                """
                SELECT device_id, 1 FROM subscriptions WHERE topic = ? AND app = ? AND device_id < ? ORDER BY
                device_id DESC
                """
            ).bind(topic.text)
        }
        if query.wantsRetired {
            return try database.sql(
                """
                SELECT id, 1 FROM devices INDEXED BY devices_retired WHERE retired_at IS NOT NULL AND app = ? AND id <
                ? ORDER BY id DESC
                """
            )
        }
        return try database.sql(
            """
            SELECT id, ? = 1 OR interests IS NOT NULL FROM devices INDEXED BY devices_by_app WHERE app = ? AND id < ?
            ORDER BY id DESC
            """
        ).bind(query.tags.isEmpty ? 1 : 0)
    }
}
