import Basics
import EventLoop

/// A request's body that is handed over as it arrives. The client is held back while the handler is busy.
@Loop
package final class BodyStream {
    private let clock: any Clock
    private let timeout: TimeSpan
    private let taken: @Loop (Int) -> Void
    private var buffered: [UInt8] = []
    private var ending: Result<Void, Refusal>?
    private var arrival: Signal = Signal()

    /// `taken` hears how many bytes have left the buffer.
    init(clock: any Clock, timeout: TimeSpan, taken: @escaping @Loop (Int) -> Void) {
        self.clock = clock
        self.timeout = timeout
        self.taken = taken
    }

    var isFull: Bool { buffered.count >= 256 << 10 }

    /// Nil at the end.
    package func next() async throws(Refusal) -> [UInt8]? {
        if buffered.isEmpty, ending == nil {
            arrival = Signal()
            await arrival.wait(atMost: timeout, on: clock)
        }
        guard buffered.isEmpty else {
            let bytes = exchange(&buffered, with: [])
            taken(bytes.count)
            return bytes
        }
        try (ending ?? .failure(.timedOut(after: timeout))).get()
        return nil
    }

    func append(_ bytes: some Collection<UInt8>) {
        buffered += bytes
        if !buffered.isEmpty { arrival.raise() }
    }

    func finish(_ result: Result<Void, Refusal> = .success(())) {
        ending = ending ?? result
        arrival.raise()
    }
}
