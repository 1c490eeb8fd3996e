import Basics
import Engine
import EventLoop
import Model

/// Gathers writes while the last commit is on its way to the disk, and commits them together. One fsync so serves
/// as many requests as came during the one before, with no timer to wait for when there are few.
@Loop
final class GroupCommit {
    /// One caller's write. The worker runs it, and then the loop resumes it; never both at once.
    private class Write: @unchecked Sendable {
        var isExclusive: Bool = true
        var anticipate: (@Sendable (Writer) throws -> Void)?

        func run(on writer: Writer) throws {}
        func resume(failure: StoreUnavailable?) {}
    }

    private final class Call<Value: Sendable>: Write, @unchecked Sendable {
        private let work: @Sendable (Writer) throws -> Value
        private let continuation: UnsafeContinuation<Value, any Error>
        private var value: Value?

        init(_ work: @escaping @Sendable (Writer) throws -> Value, continuation: UnsafeContinuation<Value, any Error>) {
            self.work = work
            self.continuation = continuation
        }

        override func run(on writer: Writer) throws { value = try work(writer) }

        override func resume(failure: StoreUnavailable?) {
            guard failure == nil, let value = value.take() else {
                return continuation.resume(throwing: failure ?? .closed)
            }
            continuation.resume(returning: value)
        }
    }

    var observers: [@Loop (Changes) -> Void] = []
    /// Set from a failed commit until a probe succeeds. Writes are refused at once meanwhile.
    private(set) var failure: StoreUnavailable?

    private let writer: Writer
    private let isShared: Bool
    private let worker: Worker = Worker(name: "store-writer")
    private let clock: any Clock
    private let logger: Logger
    private var gathered: [Write] = []
    private var isBusy: Bool = false
    private var isClosed: Bool = false

    init(writer: Writer, clock: any Clock, logger: Logger) {
        self.writer = writer
        isShared = writer.coordinator.isShared
        self.clock = clock
        self.logger = logger
    }

    /// An error from `work` fails the whole commit. `anticipate` tells a database on a server what `work` will read.
    func write<Value: Sendable>(
        isExclusive: Bool = true, anticipate: @autoclosure () -> (@Sendable (Writer) throws -> Void)? = nil,
        _ work: @escaping @Sendable (Writer) throws -> Value
    ) async throws -> Value {
        if let failure { throw failure }
        return try await withUnsafeThrowingContinuation { continuation in
            let call = Call(work, continuation: continuation)
            (call.isExclusive, call.anticipate) = (isExclusive, isShared ? anticipate() : nil)
            gathered.append(call)
            guard !isBusy else { return }
            isBusy = true
            Loop.atEndOfTurn { self.commitGathered() }
        }
    }

    /// For what only the writer knows. It runs between commits and writes nothing, so it answers on a full disk too.
    func read<Value: Sendable>(_ query: @escaping @Sendable (Writer) throws -> Value) async throws -> Value {
        do {
            return try await worker.run { [writer] in
                try writer.database.transaction(writing: false) { try query(writer) }
            }
        } catch {
            throw StoreUnavailable("\(error)")
        }
    }

    func close() async {
        _ = try? await write { try $0.coordinator.leave() }
        (isClosed, failure, observers) = (true, .closed, [])
        try? await worker.run { [writer] in writer.database.close() }
    }

    private func commitGathered() {
        let batch = exchange(&gathered, with: [])
        guard !batch.isEmpty, failure == nil else {
            for write in batch { write.resume(failure: failure) }
            isBusy = false
            return
        }
        worker.start { [writer] in
            Result {
                try writer.commit(isExclusive: batch.contains(where: \.isExclusive)) {
                    for write in batch { try write.anticipate?(writer) }
                    for write in batch { try write.run(on: writer) }
                }
            }
        } then: { [self] result in
            switch result {
            case .success(let changes): for observer in observers { observer(changes) }
            case .failure(let error): stopWriting(because: error)
            }
            for write in batch { write.resume(failure: (try? result.get()) == nil ? failure : nil) }
            // After the callers have run, so that what they write next is in the next commit.
            Loop.atEndOfTurn { self.commitGathered() }
        }
    }

    private func stopWriting(because error: any Error) {
        logger.error(
            "cannot write to the database; refusing writes and holding pushes until it can", ["cause": "\(error)"])
        failure = StoreUnavailable("\(error)")
        scheduleProbe()
    }

    private func scheduleProbe() {
        clock.after(.seconds(1)) { [self] in
            guard !isClosed else { return }
            worker.start { [writer] in
                try? writer.commit(writer.coordinator.probe)
            } then: { [self] changes in
                guard let changes, !isClosed else { return scheduleProbe() }
                failure = nil
                logger.info("the database can be written again")
                for observer in observers { observer(changes) }
            }
        }
    }
}

extension StoreUnavailable {
    fileprivate static var closed: StoreUnavailable { StoreUnavailable("the database is closed") }
}
