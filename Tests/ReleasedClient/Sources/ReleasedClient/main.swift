// A program written against MartletClient 1.0, and under SINCE_1_1 against what 1.1 added. It stands for the apps and
// backends that are already out there, so it must not be changed to suit a newer gateway.

import Foundation
import MartletClient

let arguments = CommandLine.arguments
guard arguments.count == 5, let url = URL(string: arguments[1]) else {
    print("Usage: ReleasedClient URL API_KEY CLIENT_KEY USER_TOKEN_SECRET")
    exit(2)
}
let backend = Gateway(url: url, app: "shop", key: arguments[2])
let app = Gateway(url: url, app: "shop", key: arguments[3])

do {
    try await AppScenario(app: app, backend: backend, userTokenSecret: arguments[4]).run()
    try await BackendScenario(backend: backend).run()
    #if SINCE_1_1
        try await PeopleScenario(app: app, backend: backend, userTokenSecret: arguments[4]).run()
    #endif
} catch {
    print("FAILED  \(error)")
    exit(1)
}
