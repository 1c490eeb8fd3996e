import Basics
import Engine
import HTTP
import JSON
import Model
import ProviderSupport

extension Answer {
    /// Apple's word for a `Topic` that it does not like.
    static let topicRefusal: String = "BadWebPushTopic"

    /// What a push service's answer means. Its reason is the status's name: a stranger's own words, which may differ with
    /// each answer, go only into the detail.
    init(_ response: Response, to endpoint: DeviceToken, now: Timestamp) {
        let status: Int = response.status
        guard !(200..<300).contains(status) else {
            let name: String? = response.headers["location"].map {
                String(utf8: Array($0.utf8).suffix(256).split(separator: .ascii("/")).last ?? [])
            }
            // Some services name a message after its endpoint, which erasure could not find here.
            let id: String? = name.flatMap { name in
                let isPlain: Bool = !name.utf8.span.contains { $0 <= 0x20 || $0 >= 0x7F }
                return isPlain && !endpoint.text.utf8.reversed().starts(with: name.utf8.reversed()) ? name : nil
            }
            self.init(.accepted, status: status, providerID: id)
            return
        }
        let wait: TimeSpan = response.retryAfter(now: now) ?? .zero
        let verdict: Verdict =
            switch status {
            case 404, 410: .tokenGone(since: nil)
            case 429, 500...: .retry(atLeast: wait)
            default: .rejected
            }
        var words: String = String(utf8: response.body).replacing(endpoint.text, with: "<token>")
        for part in endpoint.text.split(whereSeparator: "/?=&".contains).dropFirst(2) where part.utf8.count >= 12 {
            words = words.replacing(part, with: "<token>")
        }
        self.init(verdict, reason: WebPushHints.reason(for: status), status: status, detail: providerDetail(words))
    }
}
