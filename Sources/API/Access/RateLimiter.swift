import Basics
import HTTP
import Networking

/// A token bucket for each address, in a table of bounded size. When the table is half full it becomes the older
/// half, and the half before it is forgotten: an address must be quiet for all that time to start afresh.
struct RateLimiter {
    let rate: Int
    private let halfSize: Int
    private var newer: [IPAddress: TokenBucket] = [:]
    private var older: [IPAddress: TokenBucket] = [:]

    init(rate: Int, addresses: Int = 100_000) {
        self.rate = rate
        halfSize = addresses / 2
    }

    var count: Int { newer.count + older.count }

    mutating func allows(_ address: IPAddress, now: TimeSpan) -> Bool {
        let key = address.subscriber
        var bucket = newer[key] ?? older[key] ?? TokenBucket(rate: rate, burst: 2 * rate, now: now)
        if newer[key] == nil, newer.count >= halfSize { older = exchange(&newer, with: [:]) }
        defer { newer[key] = bucket }
        return bucket.take(now: now)
    }
}

extension Request {
    /// Each proxy appends the address that it saw, so `X-Forwarded-For` is read from the right, and only for as
    /// long as whoever wrote the entry is trusted.
    func origin(trusting proxies: [IPNetwork]) -> IPAddress {
        var origin = peer
        var entries = proxies.isEmpty ? [] : headers.list("x-forwarded-for")
        while proxies.contains(where: { $0.contains(origin) }), let entry = entries.popLast(),
            let address = IPAddress(entry) ?? HostAndPort(entry, defaultPort: 0).flatMap({ IPAddress($0.host) })
        {
            origin = address
        }
        return origin
    }
}
