import Basics
import Engine
import EventLoop
import Model
import WebClient

/// Drains one webhook's events from the outbox, a few calls at a time. Each webhook has its own, so that a slow
/// receiver delays no other.
@Loop
package final class WebhookSender {
    private static let timeout: TimeSpan = .seconds(15)

    package let hook: Webhook
    package var app: App
    package var backoff: Backoff

    private let store: any OutboxStore
    private let clock: any Clock
    private let logger: Logger
    private let lines: [(worker: Worker, client: WebClient)] = (0..<8).map { _ in (Worker(name: "webhook"), WebClient())
    }
    private var news: Signal = Signal()
    private var isStopped: Bool = false
    private var failedRounds: Int = 0

    package init(hook: Webhook, app: App, backoff: Backoff, store: any OutboxStore, clock: any Clock, logger: Logger) {
        self.hook = hook
        self.app = app
        self.backoff = backoff
        self.store = store
        self.clock = clock
        self.logger = logger
        Task { await run() }
    }

    package func wake() { news.raise() }

    /// What is under way is left claimed, and is sent again later.
    package func stop() {
        isStopped = true
        wake()
    }

    private func run() async {
        var turn = OutboxTurn(hook: hook.id)
        while !isStopped {
            // A receiver that is down is asked about one event at a time, and not at once again.
            let isResting = failedRounds > 0 && !turn.failed.isEmpty
            (news, turn.limit) = (Signal(), isResting ? 0 : failedRounds > 1 ? 1 : lines.count)
            guard let (events, nextDue) = try? await store.take(turn, app: app.name, now: clock.now) else {
                await clock.sleep(for: .seconds(1))
                continue
            }
            turn = await deliver(events)
            if isResting {
                await clock.sleep(for: backoff.capped(at: .minutes(1)).delay(afterFailures: failedRounds, jitter: 0))
            } else if events.isEmpty {
                // Another node's events may come with no news.
                await news.wait(atMost: min(nextDue.map { $0 - clock.now } ?? .minutes(1), .minutes(1)), on: clock)
            }
        }
    }

    private func deliver(_ events: [Event]) async -> OutboxTurn {
        var (turn, lastCause) = (OutboxTurn(hook: hook.id), "")
        let calls = zip(events, lines).map { event, line in Task { await failure(sending: event, on: line) } }
        for (event, call) in zip(events, calls) {
            guard let cause = await call.value else {
                turn.delivered.append(event.id)
                continue
            }
            lastCause = cause
            turn.failed.append(
                (event.id, clock.now + backoff.delay(afterFailures: event.failures + 1, jitter: .random(in: 0..<1))))
        }
        if !events.isEmpty { failedRounds = turn.delivered.isEmpty ? failedRounds + 1 : 0 }
        // After 1, 2, 4, 8 … rounds, so that a long outage does not fill the log.
        if !events.isEmpty, failedRounds.nonzeroBitCount == 1 {
            logger.warning(
                "a webhook is failing; its events are tried for a day",
                ["app": app.name, "host": hook.host, "cause": lastCause])
        }
        return turn
    }

    private func failure(sending event: Event, on line: (worker: Worker, client: WebClient)) async -> String? {
        let body = Webhook.body(of: event, app: app)
        let headers = hook.headers(id: "msg_\(event.reference)", body: body, now: clock.now)
        do {
            let status = try await line.worker.run { [url = hook.url, timeout = Self.timeout] in
                var call = WebClient.Call(url: url, headers: headers, body: .bytes(body))
                call.timeout = timeout
                return try line.client.perform(call) { _, _ in }
            }
            return (200..<300).contains(status) ? nil : "it answered \(status)"
        } catch {
            return "\(error)"
        }
    }
}
