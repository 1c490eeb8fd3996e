import Basics
import EventLoop
import Model

/// What came of a caller's request about devices.
package struct DeviceAnswer<Value: Sendable>: Sendable {
    package let result: Result<Value, any Error>
    /// About how many bytes a client has added to the database. A request that is refused in part may have added some.
    package var growth: Int = 0

    package func get() throws -> Value { try result.get() }
}

/// Each of these throws an `InputProblem` or a `DeviceRefusal` for what the rules refuse.
extension Engine {
    package typealias Registered = (device: Device, isNew: Bool)

    package func register(_ registration: Registration, by caller: DeviceCaller = .backend, app: String) async
        -> DeviceAnswer<Registered>
    {
        await withUnsafeContinuation { continuation in
            register(registration, by: caller, app: app) { continuation.resume(returning: $0) }
        }
    }

    /// The same without a task. It calls `finish` once.
    package func register(
        _ registration: Registration, by caller: DeviceCaller, app: String,
        then finish: @escaping @Loop (DeviceAnswer<Registered>) -> Void
    ) {
        do {
            let edit = DeviceEdit([.register(registration)], by: caller, app: try id(of: app))
            commits.commit(.edit(edit), .cost(1 + (registration.topics?.count ?? 0) / 2)) { failure in
                if let failure { return finish(DeviceAnswer(result: .failure(failure))) }
                finish(DeviceAnswer(result: Result { try edit.outcomes[0].get().registered() }, growth: edit.growth))
            }
        } catch {
            finish(DeviceAnswer(result: .failure(error)))
        }
    }

    /// Nil when there is no such device.
    package func patch(_ device: DeviceID, with patch: DevicePatch, app: String) async throws -> Device? {
        if case .updated(let device) = try await carryOut(.patch(device, patch), app: app) { device } else { nil }
    }

    /// Returns whether there was such a device.
    package func delete(_ device: DeviceID, app: String) async throws -> Bool {
        if case .notFound = try await carryOut(.delete(device), app: app) { false } else { true }
    }

    package func signOut(_ selection: DeviceSelection, by caller: DeviceCaller = .backend, app: String) async throws {
        if case .partlyRefused(let refusal) = try await carryOut(.signOut(selection), by: caller, app: app) {
            throw refusal
        }
    }

    package func unregister(_ selection: DeviceSelection, by caller: DeviceCaller = .backend, app: String) async throws
    {
        _ = try await carryOut(.unregister(selection), by: caller, app: app)
    }

    /// The record of whoever is behind an installation. Nil when there is no such installation.
    package func choose(_ request: PreferencesRequest, by caller: DeviceCaller, app: String) async throws
        -> DeviceAnswer<
            PersonRecord?
        >
    {
        let edit = DeviceEdit([.choose(request)], by: caller, app: try id(of: app))
        try await commits.commit(.edit(edit))
        let record: Result<PersonRecord?, any Error> = edit.outcomes[0].map {
            if case .person(let record) = $0 { record } else { nil }
        }
        return DeviceAnswer(result: record, growth: edit.growth)
    }

    package func add(_ rows: [ImportedDevice], to earlier: ImportProgress, app: String) async throws -> ImportProgress {
        var progress: ImportProgress = earlier
        let requests: [DeviceRequest] = rows.map { .importRow($0, overwrites: earlier.overwrites) }
        for outcome in try await carryOut(requests, app: app, isDryRun: earlier.isDryRun) {
            switch outcome {
            case .created: progress.created += 1
            case .skipped(let cause): progress.skipped[cause, default: 0] += 1
            default: progress.updated += 1
            }
        }
        return progress
    }

    /// Makes retired devices active again, and returns how many.
    package func restore(reason: String?, retiredSince: Timestamp?, app: String) async throws -> Int {
        var total: Int = 0
        var after: Int = 0
        while true {
            try checkRunning()
            let ids: [DeviceID] = try await search(in: app) { [after, limit = commits.batchSize] in
                try $0.reader.retiredDevices(after: after, app: $0.app, limit: limit)
            }
            guard let last = ids.last else { return total }
            after = last.number
            total += try await write(cost: ids.count) { work in
                try work.updateStandings(of: ids) {
                    if $0.isRestored(byReason: reason, retiredSince: retiredSince) { $0.retirement = nil }
                }
            }
        }
    }

    package func deviceCounts(app: String) async throws -> [DeviceCohort: Int] {
        try await search(in: app) { try $0.reader.deviceCounts(app: $0.app) }
    }

    package func device(_ id: DeviceID, app: String) async throws -> Device? {
        try await search(in: app, isBrief: true) { try $0.reader.devices([id], app: $0.app).first }
    }

    package func devices(_ query: DeviceQuery, page: PageRequest, app: String) async throws -> Page<Device> {
        try await search(in: app) { try $0.devices(query, page: page) }
    }

    /// In one commit.
    @discardableResult
    func carryOut(_ requests: [DeviceRequest], by caller: DeviceCaller = .backend, app: String, isDryRun: Bool = false)
        async throws -> [DeviceOutcome]
    {
        let edit = DeviceEdit(requests, by: caller, app: try id(of: app), isDryRun: isDryRun)
        try await commits.commit(.edit(edit), .cost(requests.count))
        return try edit.outcomes.map { try $0.get() }
    }

    private func carryOut(_ request: DeviceRequest, by caller: DeviceCaller = .backend, app: String) async throws
        -> DeviceOutcome
    {
        try await carryOut([request], by: caller, app: app)[0]
    }
}

extension DeviceOutcome {
    fileprivate func registered() throws -> Engine.Registered {
        switch self {
        case .created(let device): (device, true)
        case .updated(let device): (device, false)
        case .partlyRefused(let refusal): throw refusal
        default: throw StoreUnavailable("a registration left no device")
        }
    }
}
