#if canImport(CryptoKit)
    import CryptoKit
    import Foundation

    @available(iOS 17, macOS 14, tvOS 17, watchOS 10, *)
    public struct CryptoKitSealingKey: SealingKey {
        private let secret: Data
        /// For `DeviceProfile.publicKey`.
        public let publicKey: Data

        /// Reads the key from `storage`, or makes one and keeps it there.
        public init(storage: any SecretStorage) throws {
            let stored = try storage.data(for: "sealing key")
            let key =
                try stored.map { try P256.KeyAgreement.PrivateKey(rawRepresentation: $0) }
                ?? P256.KeyAgreement.PrivateKey()
            if stored == nil { try storage.set(key.rawRepresentation, for: "sealing key") }
            (secret, publicKey) = (key.rawRepresentation, key.publicKey.x963Representation)
        }

        public func open(_ ciphertext: Data, encapsulatedKey: Data, info: Data) throws -> Data {
            var recipient = try HPKE.Recipient(
                privateKey: try P256.KeyAgreement.PrivateKey(rawRepresentation: secret),
                ciphersuite: .P256_SHA256_AES_GCM_256,
                info: info, encapsulatedKey: encapsulatedKey)
            return try recipient.open(ciphertext)
        }
    }
#endif
