import Basics
import EventLoop
import Synchronization

/// Makes many POSTs at once on one thread, and tells the status of each. It never follows a redirect, and keeps its
/// connections between calls. It is off the loop because libcurl reads files and makes TLS handshakes as it goes.
package final class ConcurrentWebClient: @unchecked Sendable {
    package struct Post: Sendable {
        let url: String
        let headers: [String]
        let body: [UInt8]
        let timeout: TimeSpan

        package init(url: String, headers: [String], body: [UInt8], timeout: TimeSpan) {
            self.url = url
            self.headers = headers
            self.body = body
            self.timeout = timeout
        }
    }

    package struct Answer: Sendable {
        package let status: Int
        /// Zero without the header.
        package let retryAfter: TimeSpan
    }

    package typealias Completion = @Loop (Result<Answer, any Error>) -> Void

    /// What the worker shares with the callers.
    private struct Inbox {
        var posts: [(post: Post, finish: Completion)] = []
        var connectionLimit: Int
        /// Whether the worker is driving transfers, and so will look here again.
        var isRunning: Bool = false
    }

    /// Ends a transfer whose answer is too long to be worth reading.
    private struct LongAnswer: Error {
        let status: Int
    }

    /// An answer's body is read only so that its connection can be used again.
    private static let answerLimit: Int = 64 << 10

    private let inbox: Mutex<Inbox>
    private let worker: Worker = Worker(name: "web-client")
    private let caFile: String?
    /// Only the worker uses this.
    private let roots: RootStore?
    private let transfers: MultiHandle = MultiHandle()

    /// `caFile` has roots to trust besides those in the system's folder.
    package init(connectionLimit: Int, caFile: String? = nil) {
        inbox = Mutex(Inbox(connectionLimit: connectionLimit))
        self.caFile = caFile
        roots = RootStore(file: caFile)
    }

    /// The most connections that may be open, busy or idle. A call that finds them all busy waits for one.
    package var connectionLimit: Int {
        get { inbox.withLock { $0.connectionLimit } }
        set { inbox.withLock { $0.connectionLimit = newValue } }
    }

    /// `finish` is called once, with the answer or the failure, and never before this returns.
    package func start(_ post: Post, then finish: @escaping Completion) {
        let (wasRunning, isFirst) = inbox.withLock { inbox in
            inbox.posts.append((post, finish))
            return (exchange(&inbox.isRunning, with: true), inbox.posts.count == 1)
        }
        if !wasRunning {
            worker.start({ self.runUntilIdle() }, then: {})
        } else if isFirst {
            transfers.wake()
        }
    }

    private func runUntilIdle() {
        while true {
            let arrived = inbox.withLock { inbox in
                inbox.isRunning = !inbox.posts.isEmpty || !transfers.isIdle
                defer { inbox.posts = [] }
                return inbox
            }
            guard arrived.isRunning else { return }
            for (post, finish) in arrived.posts { begin(post, connectionLimit: arrived.connectionLimit, then: finish) }
            transfers.advance()
        }
    }

    private func begin(_ post: Post, connectionLimit: Int, then finish: @escaping Completion) {
        var call = WebClient.Call(url: post.url, headers: post.headers, body: .bytes(post.body))
        call.timeout = post.timeout
        call.caFile = caFile
        var received = 0
        let handle = EasyHandle()
        do {
            try handle.prepare(call) { piece, status in
                received += piece.count
                if received > Self.answerLimit { throw LongAnswer(status: status) }
            }
            try roots?.attach(to: handle)
            try transfers.add(handle, connectionLimit: connectionLimit) { result in
                let outcome: Result<Answer, any Error> = result.flatMapError { error in
                    (error as? LongAnswer).map { .success($0.status) } ?? .failure(error)
                }.map { Answer(status: $0, retryAfter: handle.retryAfter) }
                Loop.schedule { finish(outcome) }
            }
        } catch {
            Loop.schedule { finish(.failure(error)) }
        }
    }
}
