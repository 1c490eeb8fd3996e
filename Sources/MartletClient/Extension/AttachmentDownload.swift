import Foundation

#if canImport(FoundationNetworking)
    import FoundationNetworking
#endif

/// Streams one download to a file, since an extension has only about 24 MB of memory, and stops at a size limit
/// whatever length the server announced. Its state belongs to the session's serial queue.
final class AttachmentDownload: NSObject, URLSessionDataDelegate, @unchecked Sendable {
    private let limit: Int
    private let file: URL = FileManager.default.temporaryDirectory.appendingPathComponent(UUID().uuidString)
    private let done: Locked<CheckedContinuation<URL?, Never>?> = Locked(nil)
    private var handle: FileHandle?
    private var head: Data = Data()
    private var size: Int = 0
    private var hasFailed: Bool = false

    private init(limit: Int) { self.limit = limit }

    /// Nil after any failure, or for a type that iOS cannot attach. It leaves no file behind then.
    static func fetch(_ url: URL, limit: Int) async -> URL? {
        guard ["https", "http"].contains(url.scheme?.lowercased()) else { return nil }
        let download = AttachmentDownload(limit: limit)
        let session = URLSession(configuration: .ephemeral, delegate: download, delegateQueue: nil)
        defer { session.finishTasksAndInvalidate() }  // Lets go of the delegate.
        let task = session.dataTask(with: url)
        return await withTaskCancellationHandler {
            await withCheckedContinuation { continuation in
                download.done.use { $0 = continuation }
                if Task.isCancelled { download.finish(with: nil) } else { task.resume() }
            }
        } onCancel: {
            task.cancel()
        }
    }

    func urlSession(_ session: URLSession, dataTask: URLSessionDataTask, didReceive data: Data) {
        size += data.count
        head += data.prefix(max(0, 16 - head.count))
        if handle == nil, !hasFailed, FileManager.default.createFile(atPath: file.path, contents: nil) {
            handle = try? FileHandle(forWritingTo: file)
        }
        let fits = size <= limit && dataTask.response?.expectedContentLength ?? 0 <= limit
        guard !hasFailed, !fits || (try? handle?.write(contentsOf: data)) == nil else { return }
        hasFailed = true
        dataTask.cancel()
    }

    func urlSession(_ session: URLSession, task: URLSessionTask, didCompleteWithError error: (any Error)?) {
        try? handle?.close()
        guard error == nil, !hasFailed, let response = task.response as? HTTPURLResponse, response.statusCode == 200,
            let ending = MediaType.fileExtension(head: head, mimeType: response.mimeType, url: response.url),
            case let named = file.appendingPathExtension(ending),
            (try? FileManager.default.moveItem(at: file, to: named)) != nil
        else {
            try? FileManager.default.removeItem(at: file)
            return finish(with: nil)
        }
        finish(with: named)
    }

    private func finish(with file: URL?) {
        done.use { continuation in
            continuation?.resume(returning: file)
            continuation = nil
        }
    }
}

/// iOS goes by a file's extension alone, while URLs often have none and servers often send the wrong type.
enum MediaType {
    private static let signatures: [(offset: Int, bytes: [UInt8], ending: String)] = [
        (0, [0xFF, 0xD8, 0xFF], "jpg"), (0, [0x89] + "PNG".utf8, "png"), (0, Array("GIF8".utf8), "gif"),
        (0, Array("ID3".utf8), "mp3"), (8, Array("WAVE".utf8), "wav"), (8, Array("AIF".utf8), "aiff"),
        (4, Array("ftypM4A".utf8), "m4a"), (4, Array("ftypqt".utf8), "mov"), (4, Array("ftyphei".utf8), "heic"),
        (4, Array("ftypisom".utf8), "mp4"), (4, Array("ftypmp4".utf8), "mp4"), (8, Array("WEBP".utf8), "webp"),
    ]
    private static let byMIMEType: [String: String] = [
        "image/jpeg": "jpg", "image/png": "png", "image/gif": "gif", "image/heic": "heic", "audio/mpeg": "mp3",
        "audio/mp4": "m4a", "audio/wav": "wav", "audio/aiff": "aiff", "video/mp4": "mp4", "video/mpeg": "mpg",
        "video/quicktime": "mov", "video/x-msvideo": "avi",
    ]

    static func fileExtension(head: Data, mimeType: String?, url: URL?) -> String? {
        if let signature = signatures.first(where: { head.dropFirst($0.offset).starts(with: $0.bytes) }) {
            return signature.ending
        }
        if let known = byMIMEType[mimeType?.lowercased() ?? ""] { return known }
        // An error page may come with status 200.
        guard mimeType?.hasPrefix("text/") != true else { return nil }
        return byMIMEType.values.first { $0 == url?.pathExtension.lowercased() }
    }
}
