import Basics
import CCurl

/// A blocking client over libcurl, for servers that may speak only HTTP/1.1: webhook receivers, and a gateway behind
/// any proxy. It never follows a redirect, and keeps its connection between calls. It belongs to one worker.
package final class WebClient: @unchecked Sendable {
    package struct Call {
        package enum Body {
            case bytes([UInt8])
            /// Gives up to that many bytes, and none at the end.
            case stream((Int) throws -> [UInt8])
        }

        package let url: String
        package var headers: [String]
        /// With a body it is a POST, and without a GET.
        package var body: Body?
        package var timeout: TimeSpan = .zero
        /// Roots to trust besides those in the system's folder.
        package var caFile: String?

        package init(url: String, headers: [String], body: Body? = nil) {
            self.url = url
            self.headers = headers
            self.body = body
        }
    }

    /// libcurl's own words, which hold nothing of the URL.
    package struct Failure: Error, CustomStringConvertible {
        package let description: String
        package var isAboutCertificate: Bool = false
    }

    private static let setUpOnce: CURLcode = curl_global_init(Int(CURL_GLOBAL_SSL))

    private let handle: UnsafeMutableRawPointer?
    private var read: (Int) throws -> [UInt8] = { _ in [] }
    private var write: ([UInt8], Int) throws -> Void = { _, _ in }
    private var interruption: (any Error)?

    package init() { handle = Self.setUpOnce == CURLE_OK ? curl_easy_init() : nil }

    deinit { curl_easy_cleanup(handle) }

    /// Returns the status. `receive` gets each piece of the answer with the status. Also throws what it or the body
    /// throws.
    package func perform(_ call: Call, receive: @escaping ([UInt8], _ status: Int) throws -> Void) throws -> Int {
        let headers = (call.headers + ["Expect:"]).reduce(nil as UnsafeMutablePointer<curl_slist>?) {
            curl_slist_append($0, $1)
        }
        defer {
            curl_easy_reset(handle)  // Before the headers go, since it points at them.
            curl_slist_free_all(headers)
        }
        write = receive
        // libcurl copies the strings that it is given.
        let results =
            [
                shim_set_pointer(handle, CURLOPT_URL, call.url), shim_set_pointer(handle, CURLOPT_HTTPHEADER, headers),
                shim_set_pointer(handle, CURLOPT_USERAGENT, "Martlet"),
                shim_set_pointer(handle, CURLOPT_NOPROXY, Self.noProxy),
                shim_set_number(handle, CURLOPT_NOSIGNAL, 1), shim_set_number(handle, CURLOPT_CONNECTTIMEOUT, 15),
                shim_set_number(handle, CURLOPT_TIMEOUT_MS, call.timeout.milliseconds),
                shim_allow_only_http(handle),
                shim_set_callback(handle, CURLOPT_WRITEFUNCTION, Self.onWrite),
                shim_set_pointer(handle, CURLOPT_WRITEDATA, opaque),
                call.caFile.map { shim_set_pointer(handle, CURLOPT_CAINFO, $0) } ?? CURLE_OK,
            ] + attach(call.body)
        let result = results.first { $0 != CURLE_OK } ?? curl_easy_perform(handle)
        if let error = interruption.take() { throw error }
        guard result == CURLE_OK else {
            throw Failure(
                description: String(cString: curl_easy_strerror(result)),
                isAboutCertificate: result == CURLE_PEER_FAILED_VERIFICATION)
        }
        return shim_status(handle)
    }

    /// A proxy is on another machine, whose loopback is never the one meant.
    private static var noProxy: String {
        let given = Terminal.variable("no_proxy") ?? Terminal.variable("NO_PROXY") ?? ""
        return given == "*" ? given : "localhost,127.0.0.1,::1," + given
    }

    private var opaque: UnsafeMutableRawPointer { Unmanaged.passUnretained(self).toOpaque() }

    private func attach(_ body: Call.Body?) -> [CURLcode] {
        switch body {
        case nil: return []
        case .bytes(let bytes):
            return [
                shim_set_number(handle, CURLOPT_POSTFIELDSIZE, bytes.count),
                shim_set_pointer(handle, CURLOPT_COPYPOSTFIELDS, bytes),
            ]
        case .stream(let source):
            read = source
            return [
                shim_set_number(handle, CURLOPT_POST, 1), shim_set_callback(handle, CURLOPT_READFUNCTION, Self.onRead),
                shim_set_pointer(handle, CURLOPT_READDATA, opaque),
            ]
        }
    }

    private static func run(_ owner: UnsafeMutableRawPointer?, else failure: Int, _ work: (WebClient) throws -> Int)
        -> Int
    {
        guard let client = owner.map({ Unmanaged<WebClient>.fromOpaque($0).takeUnretainedValue() }) else {
            return failure
        }
        do { return try work(client) } catch {
            client.interruption = error
            return failure
        }
    }

    private static let onWrite: curl_write_callback = { start, _, count, owner in
        WebClient.run(owner, else: -1) { client in
            try client.write(Array(UnsafeRawBufferPointer(start: start, count: count)), shim_status(client.handle))
            return count
        }
    }

    private static let onRead: curl_write_callback = { start, size, count, owner in
        WebClient.run(owner, else: Int(CURL_READFUNC_ABORT)) { client in
            let bytes = try client.read(size * count).prefix(size * count)
            UnsafeMutableRawBufferPointer(start: start, count: bytes.count).copyBytes(from: bytes)
            return bytes.count
        }
    }
}
