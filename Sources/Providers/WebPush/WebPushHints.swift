/// What to do about a push service's answers, and about not getting one.
enum WebPushHints {
    /// The reasons for a 2xx by which Edge's service says that it has not kept the push.
    static let throttled: String = "Throttled"
    static let dropped: String = "Dropped"

    private static let reasons: [Int: String] = [
        400: "BadRequest", 401: "Unauthorized", 403: "Forbidden", 404: "NotFound", 406: "NotAcceptable",
        408: "RequestTimeout", 410: "Gone", 413: "PayloadTooLarge", 429: "TooManyRequests", 500: "InternalServerError",
        502: "BadGateway", 503: "ServiceUnavailable",
    ]

    static func reason(for status: Int) -> String { reasons[status] ?? "HTTP\(status)" }

    static func hint(reason: String, status: Int?) -> String {
        switch status ?? reasons.first(where: { $0.value == reason })?.key ?? Int(reason.dropFirst("HTTP".count)) ?? 0 {
        case _ where reason == dropped:
            "The push service answered with success, but said that it threw the push away. Its own words are in detail."
        case _ where reason == throttled, 406, 429:
            "The push service asks for fewer pushes. Martlet waits, and tries again until the push expires."
        case 0:
            """
            The subscription's push service cannot be reached, or does not answer. Martlet tries again until the push \
            expires. Pushes to other services do not wait for it.
            """
        case 300..<400: "The push service answered with a redirect, which Martlet never follows."
        case 401, 403:
            """
            The push service refused the VAPID token. The subscription may have been made with another key: it works \
            again when its page is next loaded. Also check webpush.subject and this machine's clock.
            """
        case 404, 410:
            "The subscription has ended: the user blocked notifications, or cleared the site's data. The device is retired."
        case 408: "The push service gave up waiting for the request. Martlet tries again until the push expires."
        case 413:
            "This push service takes less than the usual 4,096 bytes. Send with truncate, or shorten the text or the data."
        case 500...: "The push service has a fault. Martlet tries again until the push expires."
        default: "The push service refused the request. Its own words are in detail."
        }
    }
}
