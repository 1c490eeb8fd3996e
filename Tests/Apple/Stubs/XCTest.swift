// Apple's XCTest, with the part of XCUIAutomation that it passes on. All of the latter is isolated to the main actor.
@_exported import Foundation

open class XCTest: NSObject {}

open class XCTestCase: XCTest {}

// swift-format-ignore: AlwaysUseLowerCamelCase
public func XCTAssertEqual<Value: Equatable>(
    _ expression1: @autoclosure () throws -> Value, _ expression2: @autoclosure () throws -> Value,
    _ message: @autoclosure () -> String = "", file: StaticString = #filePath, line: UInt = #line
) {}

// swift-format-ignore: AlwaysUseLowerCamelCase
public func XCTAssertTrue(
    _ expression: @autoclosure () throws -> Bool, _ message: @autoclosure () -> String = "",
    file: StaticString = #filePath, line: UInt = #line
) {}

// swift-format-ignore: AlwaysUseLowerCamelCase
public func XCTUnwrap<Value>(
    _ expression: @autoclosure () throws -> Value?, _ message: @autoclosure () -> String = "",
    file: StaticString = #filePath, line: UInt = #line
) throws -> Value { fatalError() }

@MainActor
open class XCUIElement: NSObject {
    public enum ElementType: UInt, Sendable { case any }

    open var staticTexts: XCUIElementQuery { fatalError() }

    open func descendants(matching type: ElementType) -> XCUIElementQuery { fatalError() }
    open func waitForExistence(timeout: TimeInterval) -> Bool { fatalError() }
    open func tap() {}
}

@MainActor
open class XCUIElementQuery: NSObject {
    open var firstMatch: XCUIElement { fatalError() }

    open subscript(key: String) -> XCUIElement { fatalError() }

    open func matching(_ predicate: NSPredicate) -> XCUIElementQuery { fatalError() }
}

@MainActor
open class XCUIApplication: XCUIElement {
    open var launchEnvironment: [String: String] = [:]

    public override init() {}
    public init(bundleIdentifier: String) {}

    open func launch() {}
}

@MainActor
open class XCUIDevice: NSObject {
    public enum Button: Int, Sendable { case home }

    open class var shared: XCUIDevice { fatalError() }

    open func press(_ button: Button) {}
}

extension NSPredicate {
    /// This belongs to Apple's Foundation, and is missing from Linux's.
    public convenience init(format predicateFormat: String, _ args: any CVarArg...) { fatalError() }
}
