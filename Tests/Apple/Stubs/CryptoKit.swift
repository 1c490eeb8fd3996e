// The P-256 keys of Apple's CryptoKit, its HMAC, and its receiving side of HPKE.
import Foundation

public protocol HashFunction {}

public struct SHA256: HashFunction {}

public struct SymmetricKey: Sendable {
    public init<Bytes: ContiguousBytes>(data: Bytes) {}
}

public struct HashedAuthenticationCode<Hash: HashFunction>: Sequence {
    public func makeIterator() -> Array<UInt8>.Iterator { fatalError() }
}

public struct HMAC<Hash: HashFunction> {
    public static func authenticationCode<Bytes: DataProtocol>(for data: Bytes, using key: SymmetricKey)
        -> HashedAuthenticationCode<Hash>
    { fatalError() }
}

public enum P256: Sendable {
    public enum KeyAgreement: Sendable {
        public struct PublicKey: Sendable {
            public var x963Representation: Data { fatalError() }
        }

        public struct PrivateKey: Sendable {
            public init(compactRepresentable: Bool = true) {}
            public init<Bytes: ContiguousBytes>(rawRepresentation: Bytes) throws {}

            public var publicKey: PublicKey { fatalError() }
            public var rawRepresentation: Data { fatalError() }
        }
    }
}

@available(iOS 17, macOS 14, tvOS 17, watchOS 10, *)
public protocol HPKEDiffieHellmanPrivateKey: Sendable {}

@available(iOS 17, macOS 14, tvOS 17, watchOS 10, *)
extension P256.KeyAgreement.PrivateKey: HPKEDiffieHellmanPrivateKey {
    public init() {}
}

@available(iOS 17, macOS 14, tvOS 17, watchOS 10, *)
public enum HPKE: Sendable {
    public struct Ciphersuite: Sendable {
        // swift-format-ignore: AlwaysUseLowerCamelCase
        public static let P256_SHA256_AES_GCM_256: Ciphersuite = Ciphersuite()
    }

    public struct Recipient: Sendable {
        public init<Key: HPKEDiffieHellmanPrivateKey>(
            privateKey: Key, ciphersuite: Ciphersuite, info: Data, encapsulatedKey: Data
        ) throws {}

        public mutating func open<Ciphertext: DataProtocol>(_ ciphertext: Ciphertext) throws -> Data { fatalError() }
    }
}
