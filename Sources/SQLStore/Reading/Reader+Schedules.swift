import JSON
import Model

extension Reader {
    func schedule(_ id: ScheduleID, app: Int) throws -> Schedule? {
        try database.sql(
            "SELECT request, created_at, next_at, last_notification FROM schedules WHERE id = ? AND app = ?"
        )
        .bind(id.number).bind(app).first {
            Schedule(
                id: id, request: try JSON(parsing: $0.bytes() ?? []), createdAt: $0.time(), nextAt: $0.optionalTime(),
                lastNotification: $0.optionalInt().map(NotificationID.init))
        }
    }

    func schedules(page: PageRequest, app: Int) throws -> Page<Schedule> {
        var pager = Pager<Schedule>(page)
        let candidates = try database.sql("SELECT id, 1 FROM schedules WHERE app = ? AND id < ? ORDER BY id DESC")
        try pager.fill(from: candidates.bind(app).bind(page.cursor?.major ?? .max)) {
            try self.schedule(ScheduleID(number: $0), app: app)
        }
        return pager.page
    }
}
