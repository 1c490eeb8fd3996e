import Basics
import Engine
import HTTP
import JSON

extension Response {
    init(status: Int = 200, object members: (inout JSONWriter) -> Void) {
        self.init(status: status, json: JSONWriter.object(capacity: 480, members))
    }

    consuming func located(at collection: StaticString, _ id: some CustomStringConvertible, in app: App) -> Response {
        // Appending to a String costs several times as much as appending bytes.
        var path: [UInt8] = []
        path.reserveCapacity(96)
        path.append(literal: "/v1/apps/")
        path.append(text: app.name)
        path.append(.ascii("/"))
        path.append(literal: collection)
        path.append(.ascii("/"))
        path.append(text: id.description)
        headers.append(Header("location", String(utf8: path)))
        return self
    }
}
