import Model

extension Database {
    func save(_ channel: BroadcastChannel, app: Int) throws {
        try sql("INSERT INTO channels (app, id, stores_latest, created_at) VALUES (?, ?, ?, ?) ON CONFLICT DO NOTHING")
            .bind(app).bind(channel.id.description).bind(channel.storesLatest ? 1 : 0).bind(channel.createdAt).run()
    }

    func delete(_ id: ChannelID, app: Int) throws {
        try sql("DELETE FROM channels WHERE app = ? AND id = ?").bind(app).bind(id.description).run()
    }

    func channel(_ id: ChannelID, app: Int) throws -> BroadcastChannel? {
        try sql("SELECT id, stores_latest, created_at FROM channels WHERE app = ? AND id = ?").bind(app).bind(
            id.description
        ).first(Self.channel)
    }

    func channels(page: PageRequest, app: Int) throws -> Page<BroadcastChannel> {
        var pager = Pager<BroadcastChannel>(page)
        try sql(
            """
            SELECT id, stores_latest, created_at, number FROM channels WHERE app = ? AND number < ? ORDER BY number
            DESC
            """
        )
        .bind(app).bind(page.cursor?.major ?? .max).scan { row in
            let channel = try Self.channel(&row)
            return try pager.offer(at: Cursor(row.int())) { channel }
        }
        return pager.page
    }

    private static func channel(_ row: inout Row) throws -> BroadcastChannel {
        guard let id = row.text().flatMap(ChannelID.init) else {
            throw DatabaseError.damaged("a channel without an id")
        }
        return BroadcastChannel(id: id, storesLatest: row.int() != 0, createdAt: row.time())
    }
}
