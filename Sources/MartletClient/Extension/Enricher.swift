import Foundation

#if canImport(FoundationNetworking)
    import FoundationNetworking
#endif

/// The work of a Notification Service Extension: open sealed content, download the attachment, report the receipt.
/// None of them can fail a notification, which is shown with whatever is ready.
public struct Enricher: Sendable {
    /// Both are needed for receipts.
    public var gateway: Gateway?
    public var storage: (any SecretStorage)?
    public var sealingKey: (any SealingKey)?
    /// iOS allows about 30 seconds.
    public var deadline: TimeInterval = 20
    /// iOS takes images of up to 10 MB, audio of 5 and video of 50.
    public var attachmentLimit: Int = 10_000_000

    var sleep: @Sendable (TimeInterval) async throws -> Void = sleepSeconds

    public init(gateway: Gateway? = nil, storage: (any SecretStorage)? = nil, sealingKey: (any SealingKey)? = nil) {
        self.gateway = gateway
        self.storage = storage
        self.sealingKey = sealingKey
    }

    /// Calls `deliver` exactly once: when all is done, at the deadline, or at `finish()`, whichever comes first.
    @discardableResult
    public func enrich(_ push: ReceivedPush, deliver: @escaping @Sendable (ReceivedPush) -> Void) -> Enrichment {
        var opened = push
        if let sealingKey { try? opened.open(with: sealingKey) }
        let enrichment = Enrichment(best: opened, deliver: deliver)
        enrichment.run {
            if (try? await sleep(deadline)) != nil { enrichment.finish() }
        }
        enrichment.run { [url = opened.attachmentURL] in
            // iOS may end the process once the content is delivered, so the receipt is waited for, though not for long.
            async let receipt: Void = reportReceipt(of: push)
            if let url, let file = await AttachmentDownload.fetch(url, limit: attachmentLimit) {
                enrichment.attach(file)
            }
            await receipt
            enrichment.finish()
        }
        return enrichment
    }

    private func reportReceipt(of push: ReceivedPush) async {
        guard let gateway, let storage else { return }
        await withTaskGroup(of: Void.self) { group in
            group.addTask {
                do { try await gateway.report(.received, of: push, storage: storage) } catch {
                    NSLog("%@", "Martlet: the receipt was not sent: \(error)")
                }
            }
            group.addTask { try? await sleep(3) }
            await group.next()
            group.cancelAll()
        }
    }
}

/// One push that is being enriched.
public final class Enrichment: Sendable {
    private struct Work {
        var best: ReceivedPush
        let deliver: @Sendable (ReceivedPush) -> Void
        var tasks: [Task<Void, Never>] = []
    }

    /// Nil once it has been delivered.
    private let work: Locked<Work?>

    fileprivate init(best: ReceivedPush, deliver: @escaping @Sendable (ReceivedPush) -> Void) {
        work = Locked(Work(best: best, deliver: deliver))
    }

    /// Delivers the best content so far, unless that has been done. Call it from `serviceExtensionTimeWillExpire`.
    public func finish() {
        let taken = work.use { work in
            defer { work = nil }
            return work
        }
        guard let taken else { return }
        for task in taken.tasks { task.cancel() }
        taken.deliver(taken.best)
    }

    fileprivate func run(_ operation: @escaping @Sendable () async -> Void) {
        work.use { $0?.tasks.append(Task(operation: operation)) }
    }

    fileprivate func attach(_ file: URL) {
        let isInTime = work.use { work in
            work?.best.attachmentFile = file
            return work != nil
        }
        if !isInTime { try? FileManager.default.removeItem(at: file) }
    }
}
