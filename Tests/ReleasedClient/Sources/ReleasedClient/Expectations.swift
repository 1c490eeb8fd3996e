import MartletClient

struct Failure: Error, CustomStringConvertible {
    let description: String
}

func expect<Value: Equatable>(_ found: Value, toBe expected: Value, _ finding: String) throws {
    guard found == expected else {
        throw Failure(description: "\(finding): expected \(expected), found \(found)")
    }
    print("ok      \(finding)")
}

/// The gateway's refusal of a call that must be refused.
func refusal(of call: () async throws -> Void) async throws -> GatewayError {
    do {
        try await call()
    } catch let error as GatewayError {
        return error
    }
    throw Failure(description: "A call that should have been refused succeeded.")
}
