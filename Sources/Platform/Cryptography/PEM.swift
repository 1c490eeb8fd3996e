import Basics
import COpenSSL

/// The one reader of PEM text. It takes what a key looks like after an environment variable, a secret store or a
/// Windows editor: line breaks turned into spaces or `\n`, quotes around it, base64 around the whole file.
package enum PEM {
    package struct Block: Equatable {
        package let label: String
        package let der: [UInt8]
    }

    package static func blocks(in content: [UInt8]) -> [Block] {
        let text = String(utf8: normalizedUTF8(content))
        if text.contains("BEGIN ") { return armoredBlocks(in: text) }
        guard let decoded = body(of: text[...]), !decoded.isEmpty else { return [] }
        // Either the file in base64, or the key's own lines without their armour.
        let inner = armoredBlocks(in: String(utf8: normalizedUTF8(decoded)))
        return inner.isEmpty ? [Block(label: "", der: decoded)] : inner
    }

    package static func text(label: String, der: [UInt8]) -> String {
        let output: OpaquePointer? = BIO_new(BIO_s_mem())
        defer { BIO_free(output) }
        PEM_write_bio(output, label, "", der, der.count)
        var text: [UInt8] = Array(repeating: 0, count: BIO_ctrl_pending(output))
        let length: Int32 = Int32(clamping: text.count)
        BIO_read(output, &text, length)
        return String(utf8: text)
    }

    private static func armoredBlocks(in text: String) -> [Block] {
        // Standard base64 has no dash, so dashes (which word processors lengthen) only ever frame the labels.
        let parts = text.unicodeScalars.split { $0 == "-" || $0 == "\u{2013}" || $0 == "\u{2014}" }.map(Substring.init)
        return zip(parts, parts.dropFirst()).compactMap { heading, content in
            guard heading.hasPrefix("BEGIN ") else { return nil }
            return Block(label: heading.dropFirst("BEGIN ".count).trimmed, der: body(of: content) ?? [])
        }
    }

    private static func body(of text: Substring) -> [UInt8]? {
        // Most are undamaged, and the repairs below cost several times what OpenSSL needs to decode a key.
        if let der = Base64.decode(String(utf8: text.utf8.filter { $0 != .ascii("\n") })) { return der }
        var digits = String(text).replacing("\\\\", with: "\\").replacing("\\n", with: "").replacing("\\r", with: "")
        digits.unicodeScalars.removeAll { $0.isInvisible || $0 == "\"" || $0 == "'" }
        return Base64.decode(digits)
    }
}
