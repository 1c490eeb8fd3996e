import Basics
import Cryptography
import HTTP
import JSON

/// The broadcast channels of one environment, and Apple's rules for managing them and sending to them.
struct Broadcasts {
    static let managementPath: String = "/1/apps/"
    static let sendingPath: String = "/4/broadcasts/apps/"
    private static let limit: Int = 10_000

    private var channels: [String: (bundleID: String, policy: Int)] = [:]

    mutating func manage(_ request: Request) throws(Rejection) -> Response {
        guard let (bundleID, resource) = request.target.dropFirst(Self.managementPath.count).split(once: "/") else {
            throw Rejection("BadPath")
        }
        switch (request.method, resource) {
        case ("POST", "channels"):
            guard let body = try? JSON(parsing: request.body) else { throw Rejection("BadRequestPayload") }
            guard let policy = body["message-storage-policy"]?.integer, (0...1).contains(policy),
                body["push-type"]?.string?.lowercased() == "liveactivity"
            else { throw Rejection("BadRequestParams") }
            guard channels.count < Self.limit else { throw Rejection("CannotCreateChannelConfig") }
            let id = Base64.encode(randomBytes(16))
            channels[id] = (bundleID, policy)
            return Response(status: 201, headers: [Header("apns-channel-id", id)])
        case ("GET", "channels"):
            let policy = try channel(of: request, bundleID: bundleID).policy
            return Response(
                json: (["message-storage-policy": .integer(policy), "push-type": "LiveActivity"] as JSON).bytes)
        case ("DELETE", "channels"):
            channels[try channel(of: request, bundleID: bundleID).id] = nil
            return .noContent
        case ("GET", "all-channels"):
            let ids = channels.filter { $0.value.bundleID == bundleID }.keys.sorted()
            return Response(json: (["channels": .array(ids.map(JSON.string))] as JSON).bytes)
        default:
            throw Rejection(["channels", "all-channels"].contains(resource) ? "MethodNotAllowed" : "BadPath")
        }
    }

    func check(_ request: Request) throws(Rejection) {
        guard request.method == "POST" else { throw Rejection("MethodNotAllowed") }
        let policy = try channel(of: request, bundleID: String(request.target.dropFirst(Self.sendingPath.count))).policy
        guard let type = request.headers["apns-push-type"] else { throw Rejection("MissingPushType") }
        guard type.lowercased() == "liveactivity" else { throw Rejection("InvalidPushType") }
        guard ["5", "10"].contains(request.headers["apns-priority"] ?? "10") else { throw Rejection("BadPriority") }
        guard let expiration = request.headers["apns-expiration"].flatMap({ UInt32($0) }),
            policy == 1 || expiration == 0
        else {
            throw Rejection("BadExpirationDate")
        }
        guard request.body.count <= 5120 else { throw Rejection("PayloadTooLarge") }
        guard (try? JSON(parsing: request.body))?.members != nil else { throw Rejection("PayloadEmpty") }
    }

    private func channel(of request: Request, bundleID: String) throws(Rejection) -> (id: String, policy: Int) {
        guard let id = request.headers["apns-channel-id"] else { throw Rejection("MissingChannelId") }
        guard Base64.decode(id) != nil else { throw Rejection("BadChannelId") }
        guard let channel = channels[id], channel.bundleID == bundleID else { throw Rejection("ChannelNotRegistered") }
        return (id, channel.policy)
    }
}
