import Basics
import Engine
import EventLoop

/// All the webhooks of a gateway. Each has a sender of its own, so that a slow receiver delays no other.
@Loop
package final class WebhookService {
    /// The size of the `CallBudget`, where the limit on open files allows it.
    private static let callLimit: Int = 1024
    /// How long a sender that is stopped waits for its calls. A receiver that hangs delays an exit by no more.
    private static let grace: TimeSpan = .seconds(2)

    private let context: WebhookSender.Context
    /// The senders, by the id of their webhook.
    private var senders: [String: WebhookSender] = [:]
    private var idsByApp: [String: [String]] = [:]

    /// `descriptorLimit` is the process's limit on open files, of which webhooks take only a part.
    package init(outbox: any Outbox, descriptorLimit: Int, clock: any Clock, logger: Logger) {
        let budget = CallBudget(limit: min(Self.callLimit, descriptorLimit / 8))
        context = WebhookSender.Context(outbox: outbox, budget: budget, clock: clock, logger: logger)
    }

    /// A connection has two descriptors while its name is looked up, and while it tries both address families.
    package var descriptorsNeeded: Int { 2 * connectionLimit }

    /// There is a connection for every call that the budget can allow, so none waits for another.
    private var connectionLimit: Int { senders.isEmpty ? 0 : context.budget.limit + senders.count }

    /// The sender of a webhook that is unchanged goes on, so that a reload repeats none of its calls.
    package func configure(_ apps: [(app: App, hooks: [Webhook])], backoff: Backoff) {
        let old = exchange(&senders, with: [:])
        idsByApp = [:]
        for (app, hooks) in apps {
            idsByApp[app.name] = hooks.map(\.id)
            for hook in hooks {
                let kept = old[hook.id].flatMap { $0.hook == hook ? $0 : nil }
                let sender = kept ?? WebhookSender(hook: hook, app: app, backoff: backoff, context: context)
                sender.app = app
                sender.backoff = backoff
                senders[hook.id] = sender
            }
        }
        for (id, sender) in old where senders[id] !== sender { sender.stop(grace: Self.grace) }
        if !senders.isEmpty { context.client.connectionLimit = connectionLimit }
        for (id, sender) in senders where old[id] !== sender { sender.wake() }
    }

    /// The ids of the app's webhooks, in the order in which they were configured.
    package func ids(of app: String) -> [String] { idsByApp[app] ?? [] }

    /// The webhooks with these ids have new events.
    package func wake(_ ids: Set<String>) {
        for id in ids { senders[id]?.wake() }
    }

    /// Returns when the senders have finished with the store.
    package func stop() async {
        let signals = senders.values.map { $0.stop(grace: Self.grace) }
        for signal in signals { await signal.wait() }
    }
}
