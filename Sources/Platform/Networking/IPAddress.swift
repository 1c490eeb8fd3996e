import Basics
import Glibc

/// An address of either family. IPv4 is held in its IPv6-mapped form, as a dual-stack socket reports it.
package struct IPAddress: Hashable, Sendable, LosslessStringConvertible {
    let bits: UInt128

    init(bits: UInt128) { self.bits = bits }
    init(_ address: in_addr) { bits = 0xFFFF << 32 | UInt128(UInt32(bigEndian: address.s_addr)) }
    init(_ address: in6_addr) { bits = UInt128(bigEndian: unsafeBitCast(address, to: UInt128.self)) }

    package init?(_ text: String) {
        var (four, six) = (in_addr(), in6_addr())
        if inet_pton(AF_INET, text, &four) == 1 {
            self.init(four)
        } else if inet_pton(AF_INET6, text, &six) == 1 {
            self.init(six)
        } else {
            return nil
        }
    }

    package static var loopback: IPAddress { IPAddress(bits: 0xFFFF_7F00_0001) }

    package var isIPv4: Bool { bits >> 32 == 0xFFFF }
    package var isLoopback: Bool { bits == 1 || bits >> 24 == 0xFF_FF7F }
    /// `0.0.0.0` or `::`.
    package var isWildcard: Bool { bits == 0 || bits == 0xFFFF << 32 }

    /// What one subscriber holds: an IPv4 address, or an IPv6 /64.
    package var subscriber: IPAddress { isIPv4 ? self : IPAddress(bits: (bits >> 64) << 64) }

    var ipv4: in_addr { in_addr(s_addr: UInt32(truncatingIfNeeded: bits).bigEndian) }
    var ipv6: in6_addr { unsafeBitCast(bits.bigEndian, to: in6_addr.self) }

    package var description: String {
        var (four, six, text) = (ipv4, ipv6, [CChar](repeating: 0, count: 64))
        _ = isIPv4 ? inet_ntop(AF_INET, &four, &text, 64) : inet_ntop(AF_INET6, &six, &text, 64)
        return String(utf8: text.prefix { $0 != 0 }.map(UInt8.init(bitPattern:)))
    }
}

/// A CIDR block such as `10.0.0.0/8`, or one address.
package struct IPNetwork: Hashable, Sendable {
    private let prefix: UInt128
    private let hostBits: Int

    package init?(_ text: String) {
        let parts = text.split(once: "/")
        let written = parts?.before ?? text
        guard let address = IPAddress(written) else { return nil }
        let width = written.contains(":") ? 128 : 32
        guard let length = parts == nil ? width : Int(parts?.after ?? ""), (0...width).contains(length) else {
            return nil
        }
        hostBits = width - length
        prefix = address.bits >> hostBits
    }

    package func contains(_ address: IPAddress) -> Bool { address.bits >> hostBits == prefix }
}
