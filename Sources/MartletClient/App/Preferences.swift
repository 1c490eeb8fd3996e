/// A part of each day, by the device's clock. It may cross midnight.
public struct QuietHours: Codable, Equatable, Sendable {
    /// Turns off the quiet hours that a purpose has of its own.
    public static let never: QuietHours = QuietHours(from: "00:00", to: "00:00")

    /// Such as `22:00`.
    public var from: String
    public var to: String

    public init(from: String, to: String) {
        self.from = from
        self.to = to
    }
}

/// All that a settings screen needs.
public struct Preferences: Decodable, Equatable, Sendable {
    public struct Purpose: Decodable, Equatable, Sendable {
        public let name: String
        /// It cannot be turned off.
        public let required: Bool
        public let enabled: Bool
    }

    /// In the order of the gateway's settings.
    public let purposes: [Purpose]
    /// Nil until the person has set her own.
    public let quietHours: QuietHours?
    public let badge: Int
}
