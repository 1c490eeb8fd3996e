import Basics
import Engine
import JSON
import Model

/// The rows that hold waiting work. Each list of columns matches what its decoder reads.
package enum QueueRows {
    package static let columns: String = """
        id, notification_id, lane, flow, due, first_due, expires_at, attempts, device_id, binding, provider_status, token,
        reason, detail, by_topic
        """
    package static let partColumns: String =
        "id, notification_id, stage, app, flow, excluded, position, after_device, last_device, names, next_member"

    package static let markColumns: String =
        "collapse, recipient, app, due, notification_id, push_id, stamp, earlier, contender"

    package static let queue = Table<QueuedPush>(
        "queue", pushColumns + [.integer("queued_at") { $0.queuedAt.milliseconds }])
    private static let pushColumns: [Column<QueuedPush>] = [
        .integer("id") { $0.id },
        .integer("lane") { $0.queue.lane.code },
        .integer("flow") { $0.queue.flow.code },
        .integer("due") { $0.due.milliseconds },
        .integer("notification_id") { $0.notification.number },
        .integer("first_due") { $0.firstDue.milliseconds },
        .integer("expires_at") { $0.expiresAt.milliseconds },
        .integer("attempts") { $0.report.attempts },
        .integer("device_id") { $0.binding?.device.number },
        .integer("binding") { $0.binding?.version },
        .integer("provider_status") { $0.report.providerStatus },
        .text("token") { $0.token?.text },
        .text("reason") { $0.report.reason },
        .text("detail") { $0.report.detail },
        .integer("by_topic") { $0.isByTopic ? 1 : nil },
    ]

    package static func claims(of claimant: Claimant) -> Table<QueuedPush> {
        Table("claims", pushColumns + [.integer("claimant") { _ in claimant.number }])
    }

    package static let depths = Table<(key: Lane, value: Int)>(
        "queue_depths",
        [
            .integer("lane") { $0.key.code },
            .integer("depth") { $0.value },
        ])
    /// The columns of a part that change.
    package static let partPositions = Table<FanOutPart>(
        "fan_out_parts",
        [
            .integer("id") { $0.id },
            .integer("position") { $0.position },
            .integer("after_device") { $0.afterDevice },
            .integer("last_device") { $0.lastDevice },
            .utf8("names") { $0.names.isEmpty ? nil : $0.names.namesJSON.bytes },
            .text("next_member") { $0.nextMember?.text },
        ])
    package static let parts: Table<FanOutPart> = partPositions.adding([
        .integer("notification_id") { $0.fanOut.notification.number },
        .integer("stage") { $0.stage.code },
        .integer("app") { $0.fanOut.app },
        .integer("flow") { $0.fanOut.flow.code },
        .integer("excluded") { $0.fanOut.excluded.code },
    ])
    package static let pacers = Table<(key: NotificationID, value: Pacer)>(
        "pacers",
        [
            .integer("notification_id") { $0.key.number },
            .integer("spent_until") { $0.value.spentUntil },
            .integer("booked_until") { $0.value.bookedUntil },
        ])
    package static let collapseMarks = Table<CollapseMark>(
        "collapse_marks",
        [
            .integer("collapse") { $0.key.collapse },
            .integer("recipient") { $0.key.recipient },
            .integer("app") { $0.app },
            .integer("due") { ($0.entries.last ?? $0.contender?.entry)?.due.milliseconds ?? 0 },
            .integer("notification_id") { $0.entries.last?.notification.number ?? 0 },
            .integer("push_id") { $0.entries.last?.push ?? 0 },
            .integer("stamp") { $0.entries.last?.stamp ?? 0 },
            .blob("earlier") {
                $0.entries.count > 1 ? [UInt8](littleEndian: $0.entries.dropLast().flatMap(\.numbers)) : nil
            },
            .blob("contender") {
                $0.contender.map { [UInt8](littleEndian: $0.entry.numbers + [$0.expiresAt.milliseconds]) }
            },
        ])
}

extension QueueID {
    fileprivate init(_ row: Row) throws {
        self.init(lane: try Lane(code: row.int("lane")), flow: Flow(code: row.int("flow")))
    }
}

extension QueuedPush {
    package init(_ row: Row) throws {
        self.init(
            id: row.int("id"), notification: row.notification("notification_id"), queue: try QueueID(row),
            due: row.time("due"),
            expiresAt: row.time("expires_at"))
        firstDue = row.time("first_due")
        let version: Int = row.int("binding")
        binding = row.optionalInt("device_id").map { Binding(device: DeviceID(number: $0), version: version) }
        token = row.token("token")
        report = Report(
            attempts: row.int("attempts"), reason: row.text("reason"),
            providerStatus: row.optionalInt("provider_status"))
        report.detail = row.text("detail")
        isByTopic = row.flag("by_topic")
    }
}

extension QueueHead {
    package init(_ row: Row) throws {
        self.init(queue: try QueueID(row), due: row.time("due"), firstDue: row.time("first_due"))
    }
}

extension FanOut {
    package init(_ row: Row) {
        self.init(
            notification: row.notification("notification_id"), app: row.int("app"), flow: Flow(code: row.int("flow")))
        excluded = Set(code: row.int("excluded"))
    }
}

extension FanOutPart {
    package init(_ row: Row) throws {
        self.init(fanOut: FanOut(row), stage: try row.word("stage"), lastDevice: row.int("last_device"))
        id = row.int("id")
        position = row.int("position")
        afterDevice = row.int("after_device")
        nextMember = row.name("next_member")
        guard let json = row.bytes("names") else { return }
        do { names = try Audience(stored: JSON(parsing: json)) } catch {
            throw StorageError.damaged("a part of a fan-out that cannot be read")
        }
    }
}

extension Pacer {
    package init(_ row: Row) { self.init(spentUntil: row.int("spent_until"), bookedUntil: row.int("booked_until")) }
}

extension CollapseMark {
    package init(_ row: Row) {
        self.init(key: Key(collapse: row.int("collapse"), recipient: row.int("recipient")), app: row.int("app"))
        var numbers: [Int] = row.bytes("earlier")?.littleEndianIntegers ?? []
        if row.int("push_id") != 0 {
            numbers += [row.int("push_id"), row.int("notification_id"), row.int("due"), row.int("stamp")]
        }
        entries = stride(from: 0, through: numbers.count - 4, by: 4).map { Entry(numbers, at: $0) }
        if let numbers = row.bytes("contender")?.littleEndianIntegers, numbers.count == 5 {
            contender = Contender(Entry(numbers, at: 0), expiresAt: Timestamp(milliseconds: numbers[4]))
        }
    }
}

extension CollapseMark.Entry {
    fileprivate init(_ numbers: [Int], at start: Int) {
        self.init(
            push: numbers[start], notification: NotificationID(number: numbers[start + 1]),
            due: Timestamp(milliseconds: numbers[start + 2]), stamp: numbers[start + 3])
    }

    fileprivate var numbers: [Int] { [push, notification.number, due.milliseconds, stamp] }
}

extension ClockMark {
    package init(_ row: Row) { self.init(latest: row.time("latest"), trusted: row.time("trusted")) }
}

extension QueuePlace {
    package init(_ row: Row) {
        self.init(
            notification: row.notification("notification_id"), expiresAt: row.time("expires_at"), push: row.int("id"))
    }
}
