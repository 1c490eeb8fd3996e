extension IPAddress {
    /// IANA's blocks for special purposes, multicast, and the address at which Azure's hosts serve their guests.
    private static let reserved: [IPNetwork] = [
        "0.0.0.0/8", "10.0.0.0/8", "100.64.0.0/10", "127.0.0.0/8", "168.63.129.16", "169.254.0.0/16", "172.16.0.0/12",
        "192.0.0.0/24", "192.0.2.0/24", "192.88.99.0/24", "192.168.0.0/16", "198.18.0.0/15", "198.51.100.0/24",
        "203.0.113.0/24", "224.0.0.0/3", "2001::/23", "2001:db8::/32", "2002::/16", "3fff::/20",
    ].compactMap(IPNetwork.init)
    private static let globalUnicast: IPNetwork? = IPNetwork("2000::/3")
    /// A NAT64 gateway passes these on to the IPv4 address in their last 32 bits.
    private static let translated: IPNetwork? = IPNetwork("64:ff9b::/96")

    /// Whether it is an address on the internet, and not of this machine, a private network or a cloud's own services.
    package var isPublic: Bool {
        if Self.translated?.contains(self) == true {
            return IPAddress(bits: 0xFFFF << 32 | bits & 0xFFFF_FFFF).isPublic
        }
        return (isIPv4 || Self.globalUnicast?.contains(self) == true) && !Self.reserved.contains { $0.contains(self) }
    }
}
