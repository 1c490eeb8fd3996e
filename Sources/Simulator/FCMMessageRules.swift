import Basics
import JSON

/// The form that FCM asks of a message. It is written from Google's rules, and shares no code with our client.
enum FCMMessageRules {
    private static let targets: [String] = ["token", "fid", "topic", "condition"]
    private static let otherFields: Set<String> = [
        "name", "notification", "data", "android", "apns", "webpush", "fcm_options", "fcmOptions",
    ]

    /// The token, installation id, topic or condition that it is for.
    static func target(of message: JSON?) -> String? { targets.lazy.compactMap { message?[$0]?.string }.first }

    static func check(_ message: JSON?) throws(Rejection) {
        guard let message, let names = message.members?.map(\.name) else {
            throw .invalid("message", "The request has no message.")
        }
        if let unknown = names.first(where: { !targets.contains($0) && !otherFields.contains($0) }) {
            throw .invalid("message", "Unknown name \(unknown.quoted).")
        }
        guard names.count(where: targets.contains) == 1, target(of: message) != nil else {
            throw .invalid("message", "A message needs exactly one of token, fid, topic and condition.")
        }
        try checkTexts(of: message)
        try checkAndroid(message["android"])
        try checkAPNs(message["apns"])
        if let token = message["token"]?.string, token.utf8.count < 22 {
            throw .invalid("message.token", "The registration token is not a valid FCM registration token")
        }
        if let fid = message["fid"]?.string, fid.utf8.count != 22 {
            throw .invalid("message.fid", "An installation id has 22 characters.")
        }
    }

    private static func checkTexts(of message: JSON) throws(Rejection) {
        let data: [JSON.Member] = message["data"]?.members ?? []
        let texts: [JSON.Member] = data + (message["notification"]?.members ?? [])
        if let member = texts.first(where: { $0.value.string == nil }) {
            throw .invalid("message", "The value of \(member.name.quoted) is not a string.")
        }
        let limit: Int = message["topic"] == nil && message["condition"] == nil ? 4096 : 2048
        guard texts.reduce(0, { $0 + $1.name.utf8.count + ($1.value.string?.utf8.count ?? 0) }) <= limit else {
            throw .invalid("message", "The message is over \(limit) bytes.")
        }
        for name in data.map(\.name)
        where ["from", "message_type"].contains(name)
            || ["google.", "gcm.notification."].contains(where: name.hasPrefix)
        {
            throw .invalid("message.data", "The key \(name.quoted) is reserved.")
        }
    }

    private static func checkAndroid(_ android: JSON?) throws(Rejection) {
        if let ttl = android?["ttl"], !(0...2_419_200).contains(seconds(ttl) ?? -1) {
            throw .invalid("message.android.ttl", "It is not a duration of up to 28 days.")
        }
        let timings: JSON? = android?["notification"]?["vibrate_timings"] ?? android?["notification"]?["vibrateTimings"]
        guard (timings?.elements ?? []).allSatisfy({ seconds($0) != nil }) else {
            throw .invalid("message.android.notification.vibrate_timings", "It is not a list of durations.")
        }
    }

    private static func checkAPNs(_ apns: JSON?) throws(Rejection) {
        guard (apns?["headers"]?.members ?? []).allSatisfy({ $0.value.string != nil }) else {
            throw .invalid("message.apns.headers", "A header's value is not a string.")
        }
        guard apns?["payload"]?.bytes.count ?? 0 <= 4096 else {
            throw .invalid("message.apns.payload", "The payload is over 4096 bytes.")
        }
    }

    private static func seconds(_ duration: JSON) -> Double? {
        duration.string.flatMap { $0.hasSuffix("s") ? Double($0.dropLast()) : nil }
    }
}
