import Basics
import JSON

/// The devices that a sign-out or an unregistration means: those that fit everything given.
package struct DeviceSelection: Sendable {
    package enum Field: String, Vocabulary { case token, installation, user }

    package var token: DeviceToken?
    package var installation: Installation?
    package var user: Name?

    package init(token: DeviceToken?, installation: Installation? = nil, user: Name? = nil) {
        self.token = token
        self.installation = installation
        self.user = user
    }

    package init(reading json: JSON) throws {
        try json.readFields { (field: Field, value: JSON) in
            switch field {
            case .token: token = try DeviceToken(anyProvider: try value.readString())
            case .installation: installation = try Installation(reading: value)
            case .user: user = try Name(readingUser: value)
            }
        }
        guard token != nil || self.installation != nil else { throw InputProblem("needs a token or an installation.") }
    }
}
