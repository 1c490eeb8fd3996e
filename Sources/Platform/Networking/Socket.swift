import Basics
import CLinux
import Glibc

/// A non-blocking TCP socket. Whoever holds it closes it, once.
package struct Socket: Sendable {
    let descriptor: Int32

    private static let flags: Int32 = Int32(SOCK_NONBLOCK.rawValue | SOCK_CLOEXEC.rawValue)

    static func listening(on address: SocketAddress) throws(SystemError) -> Socket {
        try open(for: address) { (socket: Socket) throws(SystemError) in
            socket.set(SO_REUSEADDR, at: SOL_SOCKET, to: 1)
            // Accepted sockets inherit this. Otherwise the kernel takes megabytes, and a slow reader looks stalled while they drain.
            socket.set(TCP_NOTSENT_LOWAT, at: Int32(IPPROTO_TCP), to: 64 << 10)
            if !address.ip.isIPv4 { socket.set(IPV6_V6ONLY, at: Int32(IPPROTO_IPV6), to: 0) }
            try systemCall { address.withSystemForm { bind(socket.descriptor, $0, $1) } }
            try systemCall { listen(socket.descriptor, 4096) }
        }
    }

    /// The socket turns writable when the attempt ends; `pendingError` then says how.
    static func connecting(to address: SocketAddress) throws(SystemError) -> Socket {
        try open(for: address) { (socket: Socket) throws(SystemError) in
            let result = address.withSystemForm { connect(socket.descriptor, $0, $1) }
            guard result == 0 || errno == EINPROGRESS || errno == EINTR else { throw SystemError(code: errno) }
        }
    }

    private static func open(for address: SocketAddress, prepare: (Socket) throws(SystemError) -> Void)
        throws(SystemError) -> Socket
    {
        let family = address.ip.isIPv4 ? AF_INET : AF_INET6
        let socket = Socket(descriptor: try systemCall { Glibc.socket(family, Int32(SOCK_STREAM.rawValue) | flags, 0) })
        // The loop gathers each turn's writes itself. Accepted sockets inherit this from their listener.
        socket.set(TCP_NODELAY, at: Int32(IPPROTO_TCP), to: 1)
        do { try prepare(socket) } catch {
            socket.close()
            throw error
        }
        return socket
    }

    func accept() throws(SystemError) -> (socket: Socket, peer: SocketAddress) {
        let (accepted, peer) = try SocketAddress.filled { accept4(descriptor, $0, $1, Self.flags) }
        return (Socket(descriptor: accepted), peer)
    }

    func localAddress() throws(SystemError) -> SocketAddress {
        try SocketAddress.filled { getsockname(descriptor, $0, $1) }.address
    }

    var pendingError: SystemError? {
        var (code, length): (Int32, socklen_t) = (0, 4)
        getsockopt(descriptor, SOL_SOCKET, SO_ERROR, &code, &length)
        return code == 0 ? nil : SystemError(code: code)
    }

    /// Returns how many bytes it put at the start of `buffer`; 0 when the peer has finished.
    func read(into buffer: inout [UInt8]) throws(SystemError) -> Int {
        try systemCall { buffer.withUnsafeMutableBytes { recv(descriptor, $0.baseAddress, $0.count, 0) } }
    }

    func write(_ bytes: ArraySlice<UInt8>) throws(SystemError) -> Int {
        try systemCall { bytes.withUnsafeBytes { send(descriptor, $0.baseAddress, $0.count, Int32(MSG_NOSIGNAL)) } }
    }

    /// Whether closing the socket, or the end of the process, resets the connection.
    func setResetsOnClose(_ resets: Bool) {
        var value = linger(l_onoff: resets ? 1 : 0, l_linger: 0)
        setsockopt(descriptor, SOL_SOCKET, SO_LINGER, &value, socklen_t(MemoryLayout<linger>.size))
    }

    func finishWriting() { shutdown(descriptor, Int32(SHUT_WR)) }
    package func close() { Glibc.close(descriptor) }

    private func set(_ option: Int32, at level: Int32, to value: Int32) {
        var value = value
        setsockopt(descriptor, level, option, &value, 4)
    }
}

extension SocketAddress {
    init(system address: UnsafeRawPointer) {
        if address.load(as: sa_family_t.self) == AF_INET {
            let four = address.loadUnaligned(as: sockaddr_in.self)
            self.init(ip: IPAddress(four.sin_addr), port: UInt16(bigEndian: four.sin_port))
        } else {
            let six = address.loadUnaligned(as: sockaddr_in6.self)
            self.init(ip: IPAddress(six.sin6_addr), port: UInt16(bigEndian: six.sin6_port))
        }
    }

    fileprivate static func filled(by call: (UnsafeMutablePointer<sockaddr>, UnsafeMutablePointer<socklen_t>) -> Int32)
        throws(SystemError) -> (result: Int32, address: SocketAddress)
    {
        var storage = sockaddr_storage()
        var length = socklen_t(MemoryLayout<sockaddr_storage>.size)
        let result = try systemCall {
            withUnsafeMutablePointer(to: &storage) {
                $0.withMemoryRebound(to: sockaddr.self, capacity: 1) { call($0, &length) }
            }
        }
        return (result, withUnsafePointer(to: storage) { SocketAddress(system: $0) })
    }

    fileprivate func withSystemForm(_ call: (UnsafePointer<sockaddr>, socklen_t) -> Int32) -> Int32 {
        func lend<Form>(_ form: Form) -> Int32 {
            withUnsafePointer(to: form) {
                call(UnsafeRawPointer($0).assumingMemoryBound(to: sockaddr.self), socklen_t(MemoryLayout<Form>.size))
            }
        }
        var (four, six) = (sockaddr_in(), sockaddr_in6())
        (four.sin_family, four.sin_port, four.sin_addr) = (sa_family_t(AF_INET), port.bigEndian, ip.ipv4)
        (six.sin6_family, six.sin6_port, six.sin6_addr) = (sa_family_t(AF_INET6), port.bigEndian, ip.ipv6)
        return ip.isIPv4 ? lend(four) : lend(six)
    }
}
