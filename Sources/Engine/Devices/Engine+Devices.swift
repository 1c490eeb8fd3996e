import Basics
import EventLoop
import Model

extension Engine {
    package typealias Registered = (device: Device, isNew: Bool)

    /// Throws what `Registration` throws.
    package func register(_ registration: Registration, app: String) async throws -> Registered {
        try await withUnsafeThrowingContinuation { continuation in
            register(registration, app: app) { continuation.resume(with: $0) }
        }
    }

    /// The same without a task. It calls `finish` once.
    package func register(
        _ registration: Registration, app: String, then finish: @escaping @Loop (Result<Registered, any Error>) -> Void
    ) {
        do {
            var edit: DeviceEdit = DeviceEdit(app: try id(of: app), tokens: [registration.token], newDevices: 1)
            if let previous = registration.previousToken { edit.tokens.append(previous) }
            if let installation = registration.installation { edit.installations = [installation] }
            edit.affected = { try $0.installation(affectedBy: registration).map { [$0] } ?? [] }
            let result: JobResult<Registered> = edit.setChange { try $0.register(registration) }
            commits.commit(.edit(edit), .cost(1 + (registration.topics?.count ?? 0) / 2)) { failure in
                finish(failure.map(Result.failure) ?? result.value)
            }
        } catch {
            finish(.failure(error))
        }
    }

    /// Nil when there is no such device.
    package func patch(_ device: DeviceID, with patch: DevicePatch, app: String) async throws -> Device? {
        try await run(DeviceEdit(app: try id(of: app), ids: [device])) { try $0.patch(device, with: patch) }
    }

    /// Returns whether there was such a device.
    package func delete(_ device: DeviceID, app: String) async throws -> Bool {
        try await run(DeviceEdit(app: try id(of: app), ids: [device])) { devices in
            guard try devices.device(device) != nil else { return false }
            devices.delete(device)
            return true
        }
    }

    package func signOut(_ selection: DeviceSelection, app: String) async throws {
        try await run(try edit(of: selection, app: app)) { try $0.signOut(selection) }
    }

    package func unregister(_ selection: DeviceSelection, app: String) async throws {
        try await run(try edit(of: selection, app: app)) { try $0.unregister(selection) }
    }

    package func add(_ rows: [ImportedDevice], to progress: ImportProgress, app: String) async throws -> ImportProgress
    {
        var edit: DeviceEdit = DeviceEdit(app: try id(of: app), tokens: rows.map(\.fields.token))
        edit.newDevices = progress.isDryRun ? 0 : rows.count
        edit.affected = { devices in try rows.compactMap { try devices.installation(affectedBy: $0.fields) } }
        return try await run(edit, cost: rows.count) { try $0.add(rows, to: progress) }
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

    private func edit(of selection: DeviceSelection, app: String) throws -> DeviceEdit {
        var edit: DeviceEdit = DeviceEdit(app: try id(of: app), tokens: selection.token.map { [$0] } ?? [])
        edit.installations = selection.installation.map { [$0] } ?? []
        edit.affected = { devices in
            try (selection.installation ?? selection.token.flatMap { try devices.device(token: $0)?.installation }).map
            { [$0] } ?? []
        }
        return edit
    }

    func run<Value: Sendable>(
        _ edit: DeviceEdit, cost: Int = 1, _ change: @escaping @Sendable (DeviceSet) throws -> Value
    ) async throws -> Value {
        var edit: DeviceEdit = edit
        let result: JobResult<Value> = edit.setChange(change)
        try await commits.commit(.edit(edit), .cost(cost))
        return try result.get()
    }
}
