import Model

/// Finding the notifications for a user's export.
extension Engine {
    /// Her id, devices and tokens, and the notifications whose `to` has one of them, oldest first. `delivered` are those of
    /// her deliveries. The others that may name her are still scheduled, or were cut short.
    package func notifications(naming user: Name, delivered: [NotificationID], app: String) async throws -> (
        subject: Erasure, ids: [NotificationID]
    ) {
        let subject: Erasure = try await search(in: app) { try $0.identify(user).0 }
        let unlogged: [NotificationID] = try await readers.read { try $0.notificationsNotWhollyLogged() }
        var ids: [NotificationID] = []
        try await findRequests(naming: subject, among: delivered + unlogged, app: app) { naming, _ in ids += naming }
        return (subject, ids)
    }
}
