import Basics
import Engine
import EventLoop
import HTTP
import JSON
import Model
import Transfer

/// Moving devices, users and lists in. The file is read as it arrives, and goes into the store in small commits between the sends.
@Loop
final class ImportEndpoint {
    /// An app that has none running may go beyond this, up to twice as many, so that no one app can shut the others out.
    private static let concurrentLimit: Int = 4

    private unowned let gateway: Gateway
    /// By app.
    private var running: [String: Int] = [:]

    init(gateway: Gateway) { self.gateway = gateway }

    func add(to router: inout Router<Endpoint>) {
        let parameters: [String] = ["overwrite", "dry_run", "tag_columns"]
        router.add(
            "POST", inApp: "/devices/import", for: .devices, parameters: parameters + ["user_tags"], streamsBody: true
        ) {
            [self] call, app in
            let job = DeviceImport(
                into: app, engine: gateway.engine, tagColumns: try tagColumns(of: call),
                movesTagsToUsers: try call.query.flag("user_tags"), now: call.now)
            return try await serve(call, app: app, job)
        }
        router.add("POST", inApp: "/users/import", for: .devices, parameters: parameters, streamsBody: true) {
            [self] call, app in
            try await serve(
                call, app: app, UserImport(into: app, engine: gateway.engine, tagColumns: try tagColumns(of: call)))
        }
        router.add("PUT", inApp: "/lists/{name}", for: .lists, streamsBody: true, use: putList)
    }

    private func putList(_ call: Call, app: App) async throws -> Response {
        let name: Name = try call.name(of: "list")
        try begin(for: app)
        defer { running[app.name]? -= 1 }
        let upload = ListUpload(call.request)
        do {
            let (list, isNew, erasedCount): (UserList, Bool, Int) = try await gateway.engine.putList(
                named: name, app: app.name, by: call.requester, next: upload.nextRun)
            return try await gateway.answers.response(
                status: isNew ? 201 : 200, of: upload.rejections, entries: upload.rejections.named.count
            ) { json, rejections in
                list.write(to: &json)
                json.field("erased_count", erasedCount)
                rejections.write(to: &json)
            }
        } catch let failure as ImportFailure {
            throw Problem(422, "invalid_file", "The file " + failure.complaint + " The list is as it was.")
        }
    }

    private func begin(for app: App) throws(Problem) {
        let total: Int = running.values.reduce(0, +)
        guard total < Self.concurrentLimit * (running[app.name, default: 0] == 0 ? 2 : 1) else {
            throw Problem(503, "overloaded", "\(total) imports are running. Try again when one has ended.")
        }
        running[app.name, default: 0] += 1
    }

    private func tagColumns(of call: Call) throws -> [Name] {
        let lists: [[Name]] = try call.query.all("tag_columns") { list in
            try list.readString().split(separator: ",").map { try Name($0.trimmed) }
        }
        guard lists.joined().count <= Interests.tagLimit else {
            throw Query.problem("tag_columns", "names over \(Interests.tagLimit) columns.")
        }
        return Array(lists.joined()).distinct
    }

    private func serve<Job: ImportJob>(_ call: Call, app: App, _ job: Job) async throws -> Response {
        var report: ImportReport = ImportReport(
            progress: ImportProgress(
                overwrites: try call.query.flag("overwrite"), isDryRun: try call.query.flag("dry_run")))
        try begin(for: app)
        defer { running[app.name]? -= 1 }
        if !report.progress.isDryRun { try await gateway.audit(.devicesImport, Job.noun, of: call, app: app) }

        let importer: Importer<Job.Column> = job.importer
        let worker: Worker = Worker(name: "import")
        do {
            var piece: [UInt8]? = call.request.body
            while true {
                try await worker.run { [piece] in importer.feed(piece) }
                while let batch = try await worker.run({ try importer.next() }) {
                    report.progress.skipped.merge(batch.skipped, uniquingKeysWith: +)
                    report.reject(batch.rejected)
                    try await job.add(batch.items, to: &report, on: worker)
                    if !batch.optOuts.isEmpty { try await job.add(optOuts: batch.optOuts, like: report.progress) }
                }
                guard piece != nil else { break }
                piece = try await call.request.incoming?.next()
            }
            try await job.finish(&report, on: worker)
        } catch let failure as ImportFailure {
            try await job.finish(&report, on: worker)
            let stored: Int = report.progress.isDryRun ? 0 : report.progress.created + report.progress.updated
            let note: String =
                stored == 0
                ? "" : " \(stored) \(Job.noun) before that were imported, and importing them again does no harm."
            throw Problem(422, "invalid_file", "The file " + failure.complaint + note)
        }
        let (ignored, warnings): ([String], [String]) = try await worker.run {
            (importer.ignoredColumns, importer.warnings)
        }
        return try await gateway.answers.response(of: report, entries: report.rejections.named.count + ignored.count) {
            json, report in
            report.write(to: &json)
            json.field("ignored_columns", json: .array(ignored.map(JSON.string)))
            json.field("warnings", json: .array((warnings + report.warnings).map(JSON.string)))
        }
    }
}
