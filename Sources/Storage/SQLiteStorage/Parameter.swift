import Basics
import Model

/// A value that a statement can be given. Values are always bound, never spliced into SQL.
protocol Parameter {
    func bind(to statement: Statement, at index: Int32)
}

struct Blob: Parameter {
    let bytes: [UInt8]

    init(_ bytes: [UInt8]) { self.bytes = bytes }

    func bind(to statement: Statement, at index: Int32) { statement.bind(blob: bytes, at: index) }
}

extension Int: Parameter {
    func bind(to statement: Statement, at index: Int32) { statement.bind(self, at: index) }
}

extension String: Parameter {
    func bind(to statement: Statement, at index: Int32) { statement.bind(self, at: index) }
}

extension Timestamp: Parameter {
    func bind(to statement: Statement, at index: Int32) { statement.bind(milliseconds, at: index) }
}

extension Name: Parameter {
    func bind(to statement: Statement, at index: Int32) { statement.bind(text, at: index) }
}

extension DeviceToken: Parameter {
    func bind(to statement: Statement, at index: Int32) { statement.bind(text, at: index) }
}

extension Installation: Parameter {
    func bind(to statement: Statement, at index: Int32) { statement.bind(blob: digest, at: index) }
}

extension Identifier {
    func bind(to statement: Statement, at index: Int32) { statement.bind(number, at: index) }
}

extension DeviceID: Parameter {}
extension NotificationID: Parameter {}
extension ScheduleID: Parameter {}

extension Optional: Parameter where Wrapped: Parameter {
    func bind(to statement: Statement, at index: Int32) {
        if let self { self.bind(to: statement, at: index) } else { statement.bind(Int?.none, at: index) }
    }
}
