import Glibc
import Testing

/// A port on loopback that is bound but not listened on. A server can still take it, and take it again after a restart, but the kernel
/// gives it to no other test meanwhile.
final class HeldPort: Sendable {
    let number: UInt16
    private let descriptor: Int32

    init() throws {
        let descriptor = socket(AF_INET, Int32(SOCK_STREAM.rawValue | SOCK_CLOEXEC.rawValue), 0)
        var address = sockaddr_in()
        address.sin_family = sa_family_t(AF_INET)
        address.sin_addr.s_addr = INADDR_LOOPBACK.bigEndian
        var (length, isOn) = (socklen_t(MemoryLayout<sockaddr_in>.size), Int32(1))
        let isBound = withUnsafeMutablePointer(to: &address) {
            $0.withMemoryRebound(to: sockaddr.self, capacity: 1) {
                bind(descriptor, $0, length) == 0 && getsockname(descriptor, $0, &length) == 0
            }
        }
        try #require(isBound && setsockopt(descriptor, SOL_SOCKET, SO_REUSEADDR, &isOn, 4) == 0)
        self.descriptor = descriptor
        number = UInt16(bigEndian: address.sin_port)
    }

    deinit { close(descriptor) }
}
