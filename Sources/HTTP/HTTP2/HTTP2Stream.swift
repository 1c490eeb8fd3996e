import Basics

/// What has arrived on one stream, and what is still to leave on it. `Context` is the owner's own state.
final class HTTP2Stream<Context> {
    var id: Int32 = 0
    var context: Context
    var method: String = ""
    var path: String = ""
    var status: Int = 0
    var headers: [Header] = []
    var headerBytes: Int = 0
    var body: [UInt8] = []
    var hasHead: Bool = false
    var isComplete: Bool = false
    var isClosed: Bool = false
    /// Set by the session when the body passes its limit, or by the owner. What comes after is dropped.
    var discardsBody: Bool = false
    /// The owner then gives the peer's window back itself, as the body is used.
    var holdsWindow: Bool = false
    var unsent: ArraySlice<UInt8> = []
    /// More will follow `unsent`.
    var isOpenEnded: Bool = false
    /// An event for it is waiting, so further progress needs none.
    var isReported: Bool = false

    init(context: Context) { self.context = context }
}

/// The error codes of RFC 9113, section 7, that we send or act on.
package enum HTTP2ErrorCode: UInt32, Sendable {
    case none = 0
    case internalError = 2
    case refusedStream = 7
    case cancel = 8
    case enhanceYourCalm = 11
}
