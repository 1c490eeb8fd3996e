/// Decides what a refused bearer token means. A token can go bad for a passing reason, such as a suspended
/// machine, so the credential is blamed only when a token made after the first refusal is refused as well.
package struct TokenSuspicion {
    private var made: Int = 0
    /// The last token made before the refusal that raised the suspicion.
    private var lastSuspect: Int?

    package init() {}

    package enum Action: Equatable { case replaceAllTokens, retry, blameCredential }

    package mutating func nextSerial() -> Int {
        made += 1
        return made
    }

    package mutating func refused(serial: Int) -> Action {
        guard let lastSuspect else {
            lastSuspect = made
            return .replaceAllTokens
        }
        return serial > lastSuspect ? .blameCredential : .retry
    }

    package mutating func accepted(serial: Int) {
        if let lastSuspect, serial > lastSuspect { self.lastSuspect = nil }
    }
}
