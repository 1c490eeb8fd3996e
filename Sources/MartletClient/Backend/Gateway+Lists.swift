import Foundation

/// Lists of users, which an audience can include or leave out.
extension Gateway {
    @discardableResult
    public func putList(_ name: String, users: some Sequence<String>) async throws -> ListUpload {
        // As JSON, no id can be taken for a header.
        try await putList(name, file: Coding.encoder.encode(Array(users)))
    }

    /// The file has any form that an import reads.
    @discardableResult
    public func putList(_ name: String, file: Data) async throws -> ListUpload {
        try decode(await retrying { try await call("PUT", "lists/" + Self.segment(name), body: file, timeout: 600) })
    }

    public func list(_ name: String) async throws -> ListRecord { try await ask("GET", "lists/" + Self.segment(name)) }
    public func lists() -> Listing<ListRecord> { Listing(gateway: self, path: "lists") }
    public func deleteList(_ name: String) async throws { try await call("DELETE", "lists/" + Self.segment(name)) }
}

public struct ListRecord: Decodable, Sendable {
    public let name: String
    public let count: Int
    public let updatedAt: Date
}

public struct ListUpload: Decodable, Sendable {
    public struct Rejection: Decodable, Sendable {
        public let row: Int
        public let detail: String
    }

    public let count: Int
    /// The ids that were left out because their users have been erased.
    public let erasedCount: Int
    public let rejectedCount: Int
    public let rejected: [Rejection]
}
