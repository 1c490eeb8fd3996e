import Basics
import EventLoop

/// Connects to a host. Its addresses are tried a quarter of a second apart and the first to answer wins, so a
/// family that silently drops packets costs only that long (RFC 8305). The caller sets the time limit.
@Loop
package final class Dialer {
    private let endpoint: HostAndPort
    private let clock: any Clock
    private var finish: (@Loop (Result<Socket, NetworkError>) -> Void)?
    private var untried: ArraySlice<SocketAddress> = []
    private var attempts: [Int32: Watch] = [:]
    private var stagger: Timer?
    private var lastFailure: String = "it has no address"

    package init(
        to endpoint: HostAndPort, reach: Reach = .anywhere, clock: any Clock,
        finish: @escaping @Loop (Result<Socket, NetworkError>) -> Void
    ) {
        self.endpoint = endpoint
        self.clock = clock
        self.finish = finish
        reach.resolve(endpoint) { [self] result in
            switch result {
            case .failure(let error): end(with: .failure(error))
            case .success(let addresses):
                untried = addresses[...]
                tryNext()
            }
        }
    }

    package func cancel() {
        finish = nil
        stagger?.cancel()
        for (descriptor, watch) in exchange(&attempts, with: [:]) {
            watch.cancel()
            Socket(descriptor: descriptor).close()
        }
    }

    private func tryNext() {
        stagger?.cancel()
        while finish != nil, let address = untried.popFirst() {
            do {
                try begin(Socket.connecting(to: address))
                stagger = clock.after(.milliseconds(250)) { self.tryNext() }
                return
            } catch {
                lastFailure = error.description
            }
        }
        if attempts.isEmpty {
            end(with: .failure(NetworkError(.connect, "cannot connect to \(endpoint): \(lastFailure)")))
        }
    }

    private func begin(_ socket: Socket) throws(SystemError) {
        do {
            attempts[socket.descriptor] = try Watch(socket.descriptor, for: .writable) { _ in self.settled(socket) }
        } catch {
            socket.close()
            throw error
        }
    }

    private func settled(_ socket: Socket) {
        attempts.removeValue(forKey: socket.descriptor)?.cancel()
        guard let error = socket.pendingError else { return end(with: .success(socket)) }
        socket.close()
        lastFailure = error.description
        tryNext()
    }

    private func end(with result: Result<Socket, NetworkError>) {
        let finish = finish
        cancel()
        finish?(result)
    }
}
