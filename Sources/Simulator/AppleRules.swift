import Basics
import HTTP
import JSON

/// The form that Apple asks of a push. It is written from Apple's rules, and shares no code with our client.
struct AppleRules {
    static let devicePath: String = "/3/device/"

    private static let topicSuffixes: [String: String] = [
        "alert": "", "background": "", "mdm": "", "voip": ".voip", "pushtotalk": ".voip-ptt",
        "location": ".location-query",
        "complication": ".complication", "fileprovider": ".pushkit.fileprovider",
        "liveactivity": ".push-type.liveactivity",
        "widgets": ".push-type.widgets", "controls": ".push-type.controls", "accessory": ".push-type.accessory",
        "nowplaying": ".push-type.nowplaying",
    ]

    /// Nil allows any.
    let bundleID: String?

    func check(_ request: Request) throws(Rejection) {
        guard request.method == "POST" else { throw Rejection("MethodNotAllowed") }
        guard request.target.hasPrefix(Self.devicePath) else { throw Rejection("BadPath") }
        let token = request.target.dropFirst(Self.devicePath.count)
        guard !token.isEmpty else { throw Rejection("MissingDeviceToken") }
        let names = request.headers.map(\.name).filter { $0.hasPrefix("apns-") }
        guard Set(names).count == names.count else { throw Rejection("DuplicateHeaders") }

        let type = request.headers["apns-push-type"] ?? "alert"
        guard let suffix = Self.topicSuffixes[type] else { throw Rejection("InvalidPushType") }
        guard let topic = request.headers["apns-topic"] else { throw Rejection("MissingTopic") }
        guard topic.hasSuffix(suffix), topic.count > suffix.count else { throw Rejection("BadTopic") }
        guard bundleID.map({ topic == $0 + suffix }) != false else { throw Rejection("TopicDisallowed") }
        try checkDelivery(request.headers, type: type)

        guard request.body.count <= (type == "voip" ? 5120 : 4096) else { throw Rejection("PayloadTooLarge") }
        guard (try? JSON(parsing: request.body))?.members != nil else { throw Rejection("PayloadEmpty") }
        guard token.utf8.count >= 32, Hex.decode(String(token)) != nil else { throw Rejection("BadDeviceToken") }
    }

    private func checkDelivery(_ headers: [Header], type: String) throws(Rejection) {
        let priorities = type == "background" ? ["1", "5"] : ["1", "5", "10"]
        guard priorities.contains(headers["apns-priority"] ?? "10") else { throw Rejection("BadPriority") }
        guard UInt32(headers["apns-expiration"] ?? "0") != nil else { throw Rejection("BadExpirationDate") }
        guard headers["apns-collapse-id"]?.utf8.count ?? 0 <= 64 else { throw Rejection("BadCollapseId") }
        guard let id = headers["apns-id"] else { return }
        let groups = id.split(separator: "-", omittingEmptySubsequences: false)
        guard groups.map(\.count) == [8, 4, 4, 4, 12], Hex.decode(groups.joined()) != nil else {
            throw Rejection("BadMessageId")
        }
    }
}
