import Foundation

public enum ReceiptEvent: String, Encodable, Sendable { case received, opened }

extension Gateway {
    private struct Receipt: Encodable {
        let installation: String
        let notificationID: String
        let event: ReceiptEvent
    }

    /// Reports a push that was sent with `track`, and does nothing for any other. Needs the client key, and the
    /// storage that the `Registrar` uses.
    public func report(_ event: ReceiptEvent, of push: ReceivedPush, storage: any SecretStorage) async throws {
        guard let id = push.notificationID, let installation = try storage.installation() else { return }
        try await call(
            "POST", "receipts", body: Receipt(installation: installation, notificationID: id, event: event), timeout: 10
        )
    }
}
