import COpenSSL

/// Runs one of OpenSSL's `d2i` functions. The caller owns what it returns.
func decodeDER(
    _ der: [UInt8], with decode: (UnsafeMutablePointer<UnsafePointer<UInt8>?>, Int) -> OpaquePointer?
) -> OpaquePointer? {
    defer { ERR_clear_error() }
    return der.withUnsafeBufferPointer { buffer in
        var cursor = buffer.baseAddress
        return buffer.isEmpty ? nil : decode(&cursor, buffer.count)
    }
}

/// Runs one of OpenSSL's `i2d` functions: once for the length, once for the bytes.
func encodeDER(with encode: (UnsafeMutablePointer<UnsafeMutablePointer<UInt8>?>?) -> Int32) -> [UInt8] {
    var der = [UInt8](repeating: 0, count: max(0, Int(encode(nil))))
    der.withUnsafeMutableBufferPointer { buffer in
        var cursor = buffer.baseAddress
        if !buffer.isEmpty { _ = encode(&cursor) }
    }
    return der
}
