import CCurl

/// libcurl's handle for many transfers at once, which share its connections and its cache of addresses. Any thread may
/// call `wake`. All else belongs to one thread.
final class MultiHandle: @unchecked Sendable {
    /// Gets the status, or what the transfer threw.
    typealias Completion = (Result<Int, any Error>) -> Void

    /// If this is nil, libcurl refuses every transfer, so `add` throws.
    private let pointer: UnsafeMutableRawPointer? = EasyHandle.isLibraryReady ? curl_multi_init() : nil
    private var transfers: [UnsafeMutableRawPointer?: (handle: EasyHandle, finish: Completion)] = [:]

    deinit {
        for key in transfers.keys { curl_multi_remove_handle(pointer, key) }
        curl_multi_cleanup(pointer)
    }

    var isIdle: Bool { transfers.isEmpty }

    /// Idle connections count toward `connectionLimit`, and the oldest of them is closed to make room. With none to
    /// close, the transfer waits for one.
    func add(_ handle: EasyHandle, connectionLimit: Int, finish: @escaping Completion) throws(WebClient.Failure) {
        // Each transfer has a connection to itself, so that one which stalls or breaks takes no other with it.
        try Self.check(shim_multi_set_number(pointer, CURLMOPT_PIPELINING, CURLPIPE_NOTHING))
        try Self.check(shim_multi_set_number(pointer, CURLMOPT_MAXCONNECTS, connectionLimit))
        try Self.check(shim_multi_set_number(pointer, CURLMOPT_MAX_TOTAL_CONNECTIONS, connectionLimit))
        try Self.check(curl_multi_add_handle(pointer, handle.pointer))
        transfers[handle.pointer] = (handle, finish)
    }

    /// Does what the transfers are ready for, and finishes those that have ended. If any are left, it then blocks until
    /// one of them needs attention or `wake` is called.
    func advance() {
        do {
            var count: Int32 = 0
            try Self.check(curl_multi_perform(pointer, &count))
            while let message = curl_multi_info_read(pointer, &count)?.pointee {
                guard message.msg == CURLMSG_DONE, let transfer = remove(message.easy_handle) else { continue }
                transfer.finish(Result { try transfer.handle.status(after: message.data.result) })
            }
            // libcurl shortens the wait to its own next time-out.
            if !isIdle { try Self.check(curl_multi_poll(pointer, nil, 0, 1000, nil)) }
        } catch {
            // After a failure of the multi handle itself, the state of every transfer is unknown.
            for key in Array(transfers.keys) { remove(key)?.finish(.failure(error)) }
        }
    }

    /// Ends the wait in `advance`, or the next one. If this fails, that wait still ends within a second.
    func wake() { curl_multi_wakeup(pointer) }

    private func remove(_ key: UnsafeMutableRawPointer?) -> (handle: EasyHandle, finish: Completion)? {
        curl_multi_remove_handle(pointer, key)
        return transfers.removeValue(forKey: key)
    }

    private static func check(_ result: CURLMcode) throws(WebClient.Failure) {
        if result != CURLM_OK { throw WebClient.Failure(description: String(cString: curl_multi_strerror(result))) }
    }
}
