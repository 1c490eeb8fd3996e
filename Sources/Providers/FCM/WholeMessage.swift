import Basics
import JSON
import Model
import ProviderSupport

extension MessageRenderer {
    /// Bounds the blocks for Apple and for browsers, which FCM's own limit does not count.
    private static let wholeLimit: Int = 16 << 10

    /// A caller's own `fcm.message`. The common fields add only what it leaves out, and quiet hours silence it.
    static func render(whole: JSON, of message: Message, in context: RenderContext) throws -> [UInt8] {
        var additions: [JSON.Member] = JSON.Member.present([
            "ttl": ttl(of: message, in: context).map { "\($0)s" }, "collapse_key": message.collapseID,
        ]).filter { whole["android"]?[$0.name] == nil }
        if let quiet = message.android?.display, message.showsAlert {
            let loud: [String] = ["sound", "default_sound", "default_vibrate_timings", "vibrate_timings"]
            let own: [JSON.Member] = whole["android"]?["notification"]?.members ?? []
            additions.append(
                JSON.Member("notification", JSON.object(own.filter { !loud.contains($0.name) }).merging(quiet)))
        }
        var result: JSON = whole
        if !additions.isEmpty {
            result = result.merging([JSON.Member("android", (whole["android"] ?? [:]).merging(additions))])
        }
        if let envelope = try Envelope.make(for: message, in: context) {
            let data: JSON = (whole["data"] ?? [:]).merging([JSON.Member("martlet", .string(envelope.text))])
            result = result.merging([JSON.Member("data", data)])
        }

        let body: [UInt8] = JSON.object([JSON.Member("message", result)]).bytes
        let size: Int = size(of: (result["notification"]?.members ?? []) + (result["data"]?.members ?? []))
        guard size <= sizeLimit, body.count <= wholeLimit else {
            throw tooLarge(size > sizeLimit ? size : body.count, limit: size > sizeLimit ? sizeLimit : wholeLimit)
        }
        return body
    }
}

extension JSON {
    /// The object with these members, in place of any of the same names.
    fileprivate func merging(_ others: [Member]) -> JSON {
        .object((members ?? []).filter { own in !others.contains { $0.name == own.name } } + others)
    }
}
