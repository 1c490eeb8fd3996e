// The P-256 keys of Apple's CryptoKit, and its receiving side of HPKE.
import Foundation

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
