// The keychain calls of Apple's Security framework. Every stub in this folder has Apple's signatures, isolation,
// `Sendable` conformances and availability, for only what the library and the manual use. None is ever run.
// Availability is left out where every system that the package supports has the declaration.
import Foundation

// Apple's systems get these four from Core Foundation and Darwin. Linux cannot bridge a dictionary to a Core Foundation
// class, so `CFDictionary` is a plain dictionary here.
public typealias OSStatus = Int32
public typealias CFTypeRef = AnyObject
public typealias CFDictionary = [AnyHashable: Any]
public class CFString: NSObject {}

public var errSecSuccess: OSStatus { fatalError() }
public var errSecItemNotFound: OSStatus { fatalError() }

public var kSecClass: CFString { fatalError() }
public var kSecClassGenericPassword: CFString { fatalError() }
public var kSecAttrAccessGroup: CFString { fatalError() }
public var kSecAttrAccessible: CFString { fatalError() }
public var kSecAttrAccessibleAfterFirstUnlockThisDeviceOnly: CFString { fatalError() }
public var kSecAttrAccount: CFString { fatalError() }
public var kSecAttrService: CFString { fatalError() }
public var kSecReturnData: CFString { fatalError() }
public var kSecValueData: CFString { fatalError() }
@available(iOS 13, macOS 10.15, *)
public var kSecUseDataProtectionKeychain: CFString { fatalError() }

// swift-format-ignore: AlwaysUseLowerCamelCase
public func SecItemAdd(_ attributes: CFDictionary, _ result: UnsafeMutablePointer<CFTypeRef?>?) -> OSStatus {
    fatalError()
}

// swift-format-ignore: AlwaysUseLowerCamelCase
public func SecItemCopyMatching(_ query: CFDictionary, _ result: UnsafeMutablePointer<CFTypeRef?>?) -> OSStatus {
    fatalError()
}

// swift-format-ignore: AlwaysUseLowerCamelCase
public func SecItemUpdate(_ query: CFDictionary, _ attributesToUpdate: CFDictionary) -> OSStatus { fatalError() }
