import Domain

/// Keeps what was rendered for the last message, once for each language, since in a fan-out it is the next one too.
package struct RenderCache<Value> {
    private var message: Message?
    private var entries: [(context: RenderContext, value: Value)] = []

    package init() {}

    package mutating func value(for message: Message, in context: RenderContext, render: () throws -> Value) rethrows
        -> Value
    {
        guard !message.isSealed else { return try render() }
        let first = entries.first?.context
        if self.message !== message || first?.dueAt != context.dueAt || first?.expiresAt != context.expiresAt {
            self.message = message
            entries.removeAll(keepingCapacity: true)
        }
        if let entry = entries.first(where: { $0.context == context }) { return entry.value }
        let value = try render()
        entries.append((context, value))
        return value
    }
}
