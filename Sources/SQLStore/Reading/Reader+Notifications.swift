import Basics
import JSON
import Model

extension Reader {
    func notification(_ id: NotificationID, app: Int) throws -> Notification? {
        try database.notification(id).flatMap { $0.app == app ? $0.notification : nil }
    }

    func request(of id: NotificationID, app: Int) throws -> JSON? {
        guard try notification(id, app: app) != nil else { return nil }
        let audience = try JSON(parsing: try database.audienceJSON(of: id))
        let message = try JSON(parsing: try database.messageJSON(of: id)).members ?? []
        return .object([JSON.Member("to", audience)] + message.filter { $0.name != "to" })
    }

    func notifications(_ query: NotificationQuery, page: PageRequest, app: Int) throws -> Page<Notification> {
        let ids = try database.idRange(of: "notifications", by: "created_at", in: query.created, before: page.cursor)
        let source = query.label == nil ? "?5 IS NULL" : "label = ?5 AND app = ?1"
        let candidates = try database.prepare(
            """
            SELECT id, app = ?1 AND status = coalesce(?2, status) FROM notifications
            WHERE id >= ?3 AND id < ?4 AND \(source) ORDER BY id DESC
            """
        ).bind(app).bind(query.status?.code).bind(ids.lowerBound).bind(ids.upperBound).bind(query.label?.text)
        var pager = Pager<Notification>(page)
        try pager.fill(from: candidates) { id in
            try self.notification(NotificationID(number: id), app: app).flatMap {
                query.created.contains($0.createdAt) ? $0 : nil
            }
        }
        return pager.page
    }

    /// A dry run's count, a stretch at a time.
    struct DryRun: Sendable {
        var position: AudienceScan.Position? = .init()
        var named: Set<DeviceID> = []
        var counts: Counts = Counts()
    }

    func extend(_ tally: DryRun, for submission: Submission, app: Int, now: Timestamp) throws -> DryRun {
        var tally = tally
        var scan = AudienceScan(
            database: database, app: app, audience: submission.audience, message: submission.message, accepted: now,
            now: now, lastDevice: .max,
            position: tally.position ?? .init())
        let stretch = try scan.next(limit: 20_000)
        let named = stretch.named.filter { $0.deviceID.map { tally.named.insert($0).inserted } ?? true }
        for recipient in named + stretch.fromGroups.filter({ $0.deviceID.map(tally.named.contains) != true }) {
            tally.counts[recipient.isSkipped ? .skipped : .queued] += 1
        }
        tally.position = scan.isFinished ? nil : scan.position
        return tally
    }
}
