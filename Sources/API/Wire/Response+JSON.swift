import Basics
import Engine
import HTTP
import JSON
import Model

extension Response {
    init(status: Int = 200, object members: (inout JSONWriter) -> Void) {
        self.init(status: status, json: JSONWriter.object(members))
    }

    consuming func located(at collection: String, _ id: some CustomStringConvertible, in app: App) -> Response {
        var path = "/v1/apps/"
        path.reserveCapacity(64)
        for part in [app.name, "/", collection, "/", id.description] { path += part }
        headers.append(Header("location", path))
        return self
    }

    init<Item>(page: Page<Item>, _ write: (inout JSONWriter, Item) -> Void) {
        self.init { json in
            json.field("items", each: page.items, write)
            json.field("next_cursor", page.next?.description)
        }
    }
}
