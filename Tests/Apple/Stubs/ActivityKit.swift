// The tokens of Apple's ActivityKit. Neither an activity, nor these sequences, nor their iterators are `Sendable`.
import Foundation

@available(iOS 16.1, *)
public protocol ActivityAttributes: Decodable, Encodable {
    associatedtype ContentState: Decodable, Encodable, Hashable
}

@available(iOS 16.1, *)
public class Activity<Attributes: ActivityAttributes>: Identifiable {
    public struct ActivityUpdates: AsyncSequence {
        public struct Iterator: AsyncIteratorProtocol {
            public func next() async -> Activity<Attributes>? { fatalError() }
        }

        public func makeAsyncIterator() -> Iterator { fatalError() }
    }

    public struct PushTokenUpdates: AsyncSequence {
        public struct Iterator: AsyncIteratorProtocol {
            public func next() async -> Data? { fatalError() }
        }

        public func makeAsyncIterator() -> Iterator { fatalError() }
    }

    public static var activities: [Activity<Attributes>] { fatalError() }
    public static var activityUpdates: ActivityUpdates { fatalError() }
    @available(iOS 17.2, *)
    public static var pushToStartTokenUpdates: PushTokenUpdates { fatalError() }

    public final let id: String
    public final let attributes: Attributes
    public var pushTokenUpdates: PushTokenUpdates { fatalError() }

    private init() { fatalError() }
}
