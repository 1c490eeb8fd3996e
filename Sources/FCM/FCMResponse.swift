import Basics
import Domain
import HTTP
import JSON

/// An answer from FCM, and what it means for the push.
struct FCMResponse {
    let status: Int
    /// FCM's own error code, or else the general one of Google's APIs.
    private(set) var reason: String?
    private(set) var messageName: String?
    private var hasErrorCode: Bool = false
    private var namesToken: Bool = false
    private var retryAfter: TimeSpan?

    init(_ response: Response, now: Timestamp) {
        status = response.status
        let json = try? JSON(parsing: response.body)
        guard status != 200 else {
            messageName = json?["name"]?.string.map { String($0.prefix(256)) }
            return
        }
        let details = json?["error"]?["details"]?.elements ?? []
        let code = details.first { $0["@type"]?.string?.hasSuffix(".FcmError") == true }?["errorCode"]?.string
        hasErrorCode = code != nil && code != "UNSPECIFIED_ERROR"
        reason = (code ?? json?["error"]?["status"]?.string).map { String($0.prefix(128)) } ?? "HTTP\(status)"

        let fields = details.flatMap { $0["fieldViolations"]?.elements ?? [] }.compactMap { $0["field"]?.string }
        // A complaint may quote the caller's data, so only Google's own sentence about the token counts.
        namesToken =
            fields.isEmpty
            ? json?["error"]?["message"]?.string?.hasPrefix("The registration token is not a valid") == true
            : fields == ["message.token"]
        retryAfter = response.headers["retry-after"].flatMap {
            Int($0).map(TimeSpan.seconds) ?? Timestamp(httpDate: $0).map { $0 - now }
        }
        .map { min(max($0, .zero), .days(1)) }
    }

    var refusesAccessToken: Bool { status == 401 && !hasErrorCode }

    func verdict(retryWait: TimeSpan, quotaWait: TimeSpan) -> Answer.Verdict {
        switch status {
        case 200: .accepted
        case _ where reason == "UNREGISTERED": .tokenGone(since: nil)
        case 400 where namesToken: .tokenUnknown
        case 401 where !hasErrorCode, 403 where !hasErrorCode: .credentialRefused
        case 429: .retry(atLeast: retryAfter ?? quotaWait)
        case 500...: .retry(atLeast: retryAfter ?? retryWait)
        default: .rejected
        }
    }
}
