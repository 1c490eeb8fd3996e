// With Swift 6, this fails with: 'CryptoKitSealingKey' is only available in iOS 17 or newer
import MartletClient

func makeKey() throws -> any SealingKey { try CryptoKitSealingKey(storage: KeychainStorage()) }
