import Basics

/// A waiting delivery that a dispatcher has claimed. It must come back to the store as a `Settlement`.
/// A class, because it passes through many hands and a copy would retain each of its parts.
package final class Push: Sendable {
    package let id: Int
    /// The store's own proof of the claim, which means nothing to others.
    package let lease: Int
    package let message: Message
    package let token: DeviceToken
    /// Nil for a token that is not registered.
    package let binding: Binding?
    package let reference: PushReference
    package let context: RenderContext
    /// Of the attempts before this one.
    package let report: Report

    package init(
        id: Int, lease: Int, message: Message, token: DeviceToken, binding: Binding?,
        reference: PushReference, context: RenderContext, report: Report
    ) {
        self.id = id
        self.lease = lease
        self.message = message
        self.token = token
        self.binding = binding
        self.reference = reference
        self.context = context
        self.report = report
    }

    package var notification: NotificationID { context.notification }
    package var expiresAt: Timestamp { context.expiresAt }
}

/// A device with the token and user that it had at one time. The log points at these, and so holds neither.
package struct Binding: Hashable, Sendable {
    package let device: DeviceID
    /// Goes up whenever the device's token or user changes.
    package let version: Int

    package init(device: DeviceID, version: Int) {
        self.device = device
        self.version = version
    }
}

/// The UUID under which a provider knows a push. It is worked out from the push's id and the database's random
/// salt, so it is the same on every attempt and after a crash, and costs neither randomness nor a column.
package struct PushReference: Hashable, Sendable, CustomStringConvertible {
    private let high: UInt64
    private let low: UInt64

    package init(push id: Int, salt: Int) {
        let first = Self.mixed(UInt64(truncatingIfNeeded: id) &+ Self.mixed(UInt64(truncatingIfNeeded: salt)))
        let second = Self.mixed(first ^ UInt64(truncatingIfNeeded: salt))
        high = first & ~0xF000 | 0x4000  // The version and variant bits of a random UUID.
        low = second >> 2 | 1 << 63
    }

    /// SplitMix64's finaliser, which maps no two numbers to one.
    private static func mixed(_ value: UInt64) -> UInt64 {
        let once = (value ^ value >> 30) &* 0xBF58_476D_1CE4_E5B9
        let twice = (once ^ once >> 27) &* 0x94D0_49BB_1331_11EB
        return twice ^ twice >> 31
    }

    package func write(to bytes: inout [UInt8]) {
        var text = [36 of UInt8](repeating: .ascii("-"))
        @inline(__always) func put(_ bits: UInt64, at places: Range<Int>) {
            for place in places {
                text[place] = UInt8(truncatingIfNeeded: bits &>> (4 * (places.upperBound - 1 - place))).hexDigit
            }
        }
        put(high >> 32, at: 0..<8)
        put(high >> 16, at: 9..<13)
        put(high, at: 14..<18)
        put(low >> 48, at: 19..<23)
        put(low, at: 24..<36)
        bytes.append(span: text.span)
    }

    package var description: String {
        var bytes: [UInt8] = []
        write(to: &bytes)
        return String(utf8: bytes)
    }
}

/// What is to become of a claimed push.
package struct Settlement: Sendable {
    package enum Fate: Equatable, Sendable {
        case finished(Delivery.Status, in: Environment)
        /// Back to the queue, on the same route or in its other environment. Without a time, it keeps its place.
        case waits(in: Environment, Lane.Kind, until: Timestamp?)
    }

    /// What the answer teaches about the device. It holds only while the device has the token that was tried.
    package enum Lesson: Equatable, Sendable {
        case environment(Environment)
        /// Unless the device has registered since that moment.
        case retire(asOf: Timestamp?)
    }

    package let push: Push
    package let fate: Fate
    package let report: Report
    package let lesson: Lesson?

    /// Without a new `report`, the push's own still stands.
    package init(_ push: Push, _ fate: Fate, report: Report? = nil, lesson: Lesson? = nil) {
        self.push = push
        self.report = report ?? push.report
        self.fate = fate
        self.lesson = lesson
    }
}
