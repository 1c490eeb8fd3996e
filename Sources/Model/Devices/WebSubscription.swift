import Basics
import Cryptography
import JSON

/// What a browser's `PushSubscription.toJSON()` gives. Browsers may add members, so unknown ones are passed over.
struct WebSubscription {
    let endpoint: DeviceToken
    let keys: SubscriptionKeys

    init(reading json: JSON) throws {
        func member<Value>(_ name: String, of json: JSON, _ reader: (JSON) throws -> Value) throws -> Value {
            _ = try json.readObject()
            guard let value = json[name], !value.isNull else { throw InputProblem("is required.", at: name) }
            return try JSON.inside(name) { try reader(value) }
        }
        endpoint = try member("endpoint", of: json) { try DeviceToken(reading: $0, for: .webpush) }
        keys = try member("keys", of: json) { keys in
            SubscriptionKeys(
                publicKey: try member("p256dh", of: keys, PublicKey.init(reading:)),
                auth: try member("auth", of: keys, SubscriptionKeys.readAuth))
        }
    }
}

extension SubscriptionKeys {
    package static func readAuth(_ json: JSON) throws -> [UInt8] {
        guard let auth = Base64.decode(try json.readString().trimmed), auth.count == authLength else {
            throw InputProblem("must be the subscription's secret: \(authLength) bytes in base64url.")
        }
        return auth
    }
}
