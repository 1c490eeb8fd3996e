import Basics
import EventLoop
import Glibc

/// Name look-up, with no cache of its own: Apple moves its addresses, and asks for a look-up before each connection.
enum Resolver {
    static func resolve(
        _ endpoint: HostAndPort, then finish: @escaping @Loop (Result<[SocketAddress], NetworkError>) -> Void
    ) {
        // A worker for each, so that one slow name holds up no other.
        Worker(name: "resolver").start({ lookUp(endpoint) }, then: finish)
    }

    private static func lookUp(_ endpoint: HostAndPort) -> Result<[SocketAddress], NetworkError> {
        var hints = addrinfo()
        hints.ai_socktype = Int32(SOCK_STREAM.rawValue)
        var list: UnsafeMutablePointer<addrinfo>?
        let code = getaddrinfo(endpoint.host, String(endpoint.port), &hints, &list)
        guard code == 0, let list else {
            let cause = code == EAI_SYSTEM ? SystemError(code: errno).description : String(cString: gai_strerror(code))
            return .failure(NetworkError(.nameLookup, "cannot look up \(endpoint.host): \(cause)"))
        }
        defer { freeaddrinfo(list) }
        let addresses = sequence(first: list) { $0.pointee.ai_next }.map { SocketAddress(system: $0.pointee.ai_addr) }
        return .success(alternatingFamilies(addresses))
    }

    /// Keeps the system's order within each family, and starts with the family that it prefers (RFC 8305).
    static func alternatingFamilies(_ addresses: [SocketAddress]) -> [SocketAddress] {
        let preferred = addresses.filter { $0.ip.isIPv4 == addresses.first?.ip.isIPv4 }
        let other = addresses.filter { $0.ip.isIPv4 != addresses.first?.ip.isIPv4 }
        return addresses.indices.flatMap { preferred.dropFirst($0).prefix(1) + other.dropFirst($0).prefix(1) }
    }
}
