import Basics
import Domain
import EventLoop
import HTTP
import JSON
import Transfer

/// Moving devices in. The file is read as it arrives, and goes into the store in small commits between the sends.
@Loop
final class ImportEndpoint {
    private static let concurrentLimit: Int = 4
    private static let namedRowLimit: Int = 10_000
    /// A dry run stores nothing, so it tells a repeated token by its hash, for this many.
    private static let rememberedLimit: Int = 2_000_000

    private struct Run {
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
                // The next batch is read while this one is stored.
                var next = try await worker.run { try importer.next() }
                while let batch = next {
                    let reading = Task { try await worker.run { try importer.next() } }
                    try await store(batch, in: &run, app: app)
                    next = try await reading.value
                }
                guard piece != nil else { break }
                piece = try await call.request.incoming?.next()
            }
        } catch let failure as ImportFailure {
            let stored = run.progress.isDryRun ? 0 : run.progress.created + run.progress.updated
            let note =
                stored == 0
                ? "" : " \(stored) devices before that were imported, and importing them again does no harm."
            throw Problem(422, "invalid_file", "The file " + failure.complaint + note)
        }
        let ignored = try await worker.run { importer.ignoredColumns }
        return Response { json in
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

    private func store(_ batch: Importer.Batch, in run: inout Run, app: App) async throws {
        var devices = batch.devices
        if run.progress.isDryRun, run.seen.count < Self.rememberedLimit {
            devices = devices.filter { run.seen.insert($0.fields.token.hashValue).inserted }
        }
        run.progress.skipped += batch.skipped + batch.devices.count - devices.count
        run.rejectedCount += batch.rejected.count
        run.rejected += batch.rejected.prefix(Self.namedRowLimit - run.rejected.count)
        guard !devices.isEmpty else { return }
        run.progress = try await gateway.store.add(devices, to: run.progress, app: app.name, now: gateway.clock.now)
    }
}
