#if canImport(CryptoKit)
    import CryptoKit
    import Foundation

    enum SHA256 {
        static func authenticate(_ message: [UInt8], key: [UInt8]) -> [UInt8] {
            Array(HMAC<CryptoKit.SHA256>.authenticationCode(for: message, using: SymmetricKey(data: key)))
        }
    }
#else
    /// FIPS 180-4 and RFC 2104. Foundation has neither, and CryptoKit is not on Linux, where backends run.
    enum SHA256 {
        private static let primes: [Double] = (2...311).filter { number in !(2..<number).contains { number % $0 == 0 } }
            .map(Double.init)
        private static let initial: [UInt32] = primes.prefix(8).map { fraction(of: $0.squareRoot()) }
        /// From cube roots, by Newton's method.
        private static let constants: [UInt32] = primes.map { prime in
            fraction(of: (0..<20).reduce(7) { root, _ in (2 * root + prime / (root * root)) / 3 })
        }

        static func authenticate(_ message: [UInt8], key: [UInt8]) -> [UInt8] {
            let short = key.count > 64 ? hash(key) : key
            let block = short + [UInt8](repeating: 0, count: 64 - short.count)
            return hash(block.map { $0 ^ 0x5C } + hash(block.map { $0 ^ 0x36 } + message))
        }

        static func hash(_ message: [UInt8]) -> [UInt8] {
            let padding = [UInt8](repeating: 0, count: (119 - message.count % 64) % 64)
            let padded = message + [0x80] + padding + bytes(of: UInt64(message.count) * 8)
            return stride(from: 0, to: padded.count, by: 64).reduce(initial) {
                compress(padded[$1..<$1 + 64], into: $0)
            }
            .flatMap(bytes)
        }

        private static func compress(_ block: ArraySlice<UInt8>, into state: [UInt32]) -> [UInt32] {
            var words = stride(from: block.startIndex, to: block.endIndex, by: 4).map {
                block[$0..<$0 + 4].reduce(UInt32(0)) { $0 << 8 | UInt32($1) }
            }
            for index in 16..<64 {
                let (early, late) = (words[index - 15], words[index - 2])
                let mixed = (rotated(early, by: 7, 18) ^ early >> 3) &+ (rotated(late, by: 17, 19) ^ late >> 10)
                words.append(words[index - 16] &+ words[index - 7] &+ mixed)
            }
            var v = state
            for (word, constant) in zip(words, constants) {
                let choice: UInt32 = (v[4] & v[5]) ^ (~v[4] & v[6])
                let majority: UInt32 = (v[0] & v[1]) ^ (v[0] & v[2]) ^ (v[1] & v[2])
                let sum = v.removeLast() &+ rotated(v[4], by: 6, 11, 25) &+ choice &+ constant &+ word
                v[3] &+= sum
                v.insert(sum &+ rotated(v[0], by: 2, 13, 22) &+ majority, at: 0)
            }
            return zip(state, v).map(&+)
        }

        /// The exclusive or of those rotations to the right.
        private static func rotated(_ word: UInt32, by counts: UInt32...) -> UInt32 {
            counts.reduce(0) { $0 ^ (word >> $1 | word << (32 - $1)) }
        }

        private static func fraction(of number: Double) -> UInt32 { UInt32((number - number.rounded(.down)) * 0x1p32) }

        private static func bytes(of number: some FixedWidthInteger) -> [UInt8] {
            stride(from: number.bitWidth - 8, through: 0, by: -8).map { UInt8(truncatingIfNeeded: number >> $0) }
        }
    }
#endif
