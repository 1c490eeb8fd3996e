import Basics
import Engine
import EventLoop
import HTTP
import JSON
import Model
import Transfer

/// Moving devices in. The file is read as it arrives, and goes into the store in small commits between the sends.
@Loop
final class ImportEndpoint {
    private static let concurrentLimit: Int = 4
    private static let namedRowLimit: Int = 10_000
    /// A dry run stores nothing, so it tells a repeated token by its hash, for this many.
    private static let rememberedLimit: Int = 2_000_000

    /// Rows are sorted by token so many at a time. Each commit then writes a narrow part of the tokens' index, where
    /// rows in the file's order would each dirty a page of their own. Both limits count a row by its `weight`.
    private static let gatheredLimit: Int = 80_000
    private static let commitLength: Int = 2000

    private struct Run {
        var gathered: [ImportedDevice] = []
        var gatheredWeight: Int = 0
        var progress: ImportProgress
        var rejected: [(row: Int, detail: String)] = []
        var rejectedCount: Int = 0
        var seen: Set<Int> = []
    }

    private unowned let gateway: Gateway
    private var running: Int = 0

    init(gateway: Gateway) { self.gateway = gateway }

    func add(to router: inout Router<Endpoint>) {
        router.add(
            "POST", inApp: "/devices/import", for: .devices, parameters: ["overwrite", "dry_run"], streamsBody: true,
            use: serve)
    }

    private func serve(_ call: Call, app: App) async throws -> Response {
        var run = Run(
            progress: ImportProgress(
                overwrites: try call.query.flag("overwrite"), isDryRun: try call.query.flag("dry_run")))
        guard running < Self.concurrentLimit else {
            throw Problem(503, "overloaded", "\(running) imports are running. Try again when one has ended.")
        }
        running += 1
        defer { running -= 1 }

        let (importer, worker) = (Importer(providers: app.providers.map(\.kind)), Worker(name: "import"))
        do {
            var piece: [UInt8]? = call.request.body
            while true {
                try await worker.run { [piece] in importer.feed(piece) }
                while let batch = try await worker.run({ try importer.next() }) {
                    gather(batch, in: &run)
                    if run.gatheredWeight >= Self.gatheredLimit { try await store(&run, app: app, on: worker) }
                }
                guard piece != nil else { break }
                piece = try await call.request.incoming?.next()
            }
            try await store(&run, app: app, on: worker)
        } catch let failure as ImportFailure {
            try await store(&run, app: app, on: worker)
            let stored = run.progress.isDryRun ? 0 : run.progress.created + run.progress.updated
            let note =
                stored == 0
                ? "" : " \(stored) devices before that were imported, and importing them again does no harm."
            throw Problem(422, "invalid_file", "The file " + failure.complaint + note)
        }
        let ignored = try await worker.run { importer.ignoredColumns }
        return try await gateway.answers.response(of: run, entries: run.rejected.count + ignored.count) { json, run in
            json.field("created", run.progress.created)
            json.field("updated", run.progress.updated)
            json.field("skipped", run.progress.skipped)
            json.field("rejected_count", run.rejectedCount)
            json.field("rejected", each: run.rejected) { json, rejection in
                json.field("row", rejection.row)
                json.field("detail", rejection.detail)
            }
            json.field("ignored_columns", json: .array(ignored.map(JSON.string)))
        }
    }

    private func gather(_ batch: Importer.Batch, in run: inout Run) {
        var devices = batch.devices
        if run.progress.isDryRun, run.seen.count < Self.rememberedLimit {
            devices = devices.filter { run.seen.insert($0.fields.token.hashValue).inserted }
        }
        run.progress.skipped += batch.skipped + batch.devices.count - devices.count
        run.rejectedCount += batch.rejected.count
        run.rejected += batch.rejected.prefix(Self.namedRowLimit - run.rejected.count)
        run.gathered += devices
        run.gatheredWeight += devices.reduce(0) { $0 + $1.weight }
    }

    /// The sort is stable, so of two rows with one token the first stays first.
    private func store(_ run: inout Run, app: App, on worker: Worker) async throws {
        let devices = exchange(&run.gathered, with: [])
        run.gatheredWeight = 0
        let order = try await worker.run {
            let tokens = devices.map(\.fields.token.text)
            return tokens.indices.sorted { tokens[$0] < tokens[$1] }
        }
        var rest = order[...]
        while !rest.isEmpty {
            var (slice, weight): ([ImportedDevice], Int) = ([], 0)
            while weight < Self.commitLength, let index = rest.popFirst() {
                slice.append(devices[index])
                weight += devices[index].weight
            }
            run.progress = try await gateway.engine.add(slice, to: run.progress, app: app.name)
        }
    }
}

extension ImportedDevice {
    /// What it takes to hold and to write, in plain rows.
    fileprivate var weight: Int { 1 + ((fields.topics?.count ?? 0) + (fields.tags?.count ?? 0)) / 2 }
}
