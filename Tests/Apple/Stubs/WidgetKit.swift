// The push tokens of controls, from Apple's WidgetKit. None of these types is `Sendable` or isolated to an actor.
import Foundation

@available(iOS 18, *)
public protocol ControlPushHandler {
    init()

    func pushTokensDidChange(controls: [ControlInfo])
}

@available(iOS 18, *)
public struct ControlInfo {
    public let kind: String
    public var pushInfo: ControlPushInfo?
}

@available(iOS 18, *)
public struct ControlPushInfo {
    public let token: Data
}
