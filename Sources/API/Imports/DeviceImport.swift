import Basics
import Engine
import EventLoop
import JSON
import Model
import Transfer

@Loop
final class DeviceImport: ImportJob {
    static let noun: String = "devices"

    /// How many rows are gathered and sorted by token before they are stored. Each commit then writes a narrow part of the tokens'
    /// index, whereas rows in the file's order would each dirty a page. This limit and the next count a row by its `weight`.
    private static let gatheredLimit: Int = 60_000
    private static let commitLength: Int = 2000

    let importer: Importer<DeviceColumn>
    private let app: App
    private let engine: Engine
    /// Whether the tags of a row that has a user go to her record, where they outlast a sign-out.
    private let movesTagsToUsers: Bool
    private let startedAt: Timestamp
    private var gathered: [ImportedDevice] = []
    private var gatheredWeight: Int = 0
    /// The task that stores the previous batch while the next is gathered. Its result is the total of all batches so far.
    private var storing: Task<ImportProgress, any Error>?

    init(into app: App, engine: Engine, tagColumns: [Name], movesTagsToUsers: Bool, now: Timestamp) {
        startedAt = now
        self.movesTagsToUsers = movesTagsToUsers
        self.app = app
        self.engine = engine
        importer = Importer(tagColumns: tagColumns) { @Sendable device in
            guard let provider = app.provider(device.fields.provider) else {
                throw InputProblem("is for \(device.fields.provider), for which this app has no settings.")
            }
            try provider.check(device.fields.token)
        }
    }

    func add(_ rows: [(row: Int, item: ImportedDevice)], to report: inout ImportReport, on worker: Worker) async throws
    {
        var users: [UserPatch] = []
        for var (_, device) in rows where !report.skipsAsRepeat(device.fields.token) {
            if movesTagsToUsers, let user = device.fields.user, let tags = device.fields.tags.take(),
                !tags.isEmpty
            {
                users.append(UserPatch(user: user, patch: PersonPatch(adding: tags)))
            }
            if !device.offPurposes.isEmpty, report.unknownPurposes.count < 10 {
                report.unknownPurposes.formUnion(app.policy.unknown(among: device.offPurposes).prefix(10))
            }
            device.importedSince = startedAt
            gathered.append(device)
            gatheredWeight += device.weight
        }
        if !users.isEmpty {
            // Known users must not be skipped. Their own tags, which may be newer than any row, are safe from these patches.
            let options = ImportProgress(overwrites: true, isDryRun: report.progress.isDryRun)
            for case .refused in try await engine.patch(users, importing: options, app: app.name) {
                report.droppedUserTags += 1
            }
        }
        if gatheredWeight >= Self.gatheredLimit { try await startStoring(like: report.progress, on: worker) }
    }

    func add(optOuts: [ImportedDevice], like options: ImportProgress) {
        gathered += optOuts
        gatheredWeight += optOuts.count
    }

    func finish(_ report: inout ImportReport, on worker: Worker) async throws {
        try await startStoring(like: report.progress, on: worker)
        guard let stored = try await storing.take()?.value else { return }
        report.progress.created += stored.created
        report.progress.updated += stored.updated
        report.progress.skipped.merge(stored.skipped, uniquingKeysWith: +)
    }

    /// The sort is stable, so of two rows with one token the first stays first.
    private func startStoring(like options: ImportProgress, on worker: Worker) async throws {
        let devices: [ImportedDevice] = exchange(&gathered, with: [])
        gatheredWeight = 0
        let order: [Int] = try await worker.run {
            let tokens: [String] = devices.map(\.fields.token.text)
            return tokens.indices.sorted { tokens[$0] < tokens[$1] }
        }
        let earlier: ImportProgress =
            try await storing?.value ?? ImportProgress(overwrites: options.overwrites, isDryRun: options.isDryRun)
        storing = Task { try await store(devices, in: order, after: earlier) }
    }

    private func store(_ devices: [ImportedDevice], in order: [Int], after earlier: ImportProgress) async throws
        -> ImportProgress
    {
        var progress: ImportProgress = earlier
        var rest: ArraySlice<Int> = order[...]
        while !rest.isEmpty {
            var slice: [ImportedDevice] = []
            var weight: Int = 0
            while weight < Self.commitLength, let index = rest.popFirst() {
                slice.append(devices[index])
                weight += devices[index].weight
            }
            progress = try await engine.add(slice, to: progress, app: app.name)
        }
        return progress
    }
}

extension ImportedDevice {
    /// The cost of holding and writing this row, where a row without topics or tags costs 1.
    fileprivate var weight: Int { 1 + ((fields.topics?.count ?? 0) + (fields.tags?.count ?? 0)) / 2 }
}
