import Basics
import JSON

/// An app's word that a push arrived, or was opened.
package struct Receipt: Sendable {
    package enum Event: String, Vocabulary { case received, opened }

    package enum Field: String, Vocabulary {
        case installation, event
        case notification = "notification_id"
    }

    package let installation: Installation
    package let notification: NotificationID
    package let event: Event

    package init(reading json: JSON) throws {
        var (installation, notification, event): (Installation?, NotificationID?, Event?)
        try json.readFields { (field: Field, value: JSON) in
            switch field {
            case .installation: installation = try Installation(reading: value)
            case .notification: notification = try NotificationID(reading: value)
            case .event: event = try value.readWord()
            }
        }
        guard let installation else { throw InputProblem("is required.", at: "installation") }
        guard let notification else {
            throw InputProblem("is required: the payload's martlet.id.", at: "notification_id")
        }
        guard let event else { throw InputProblem("is required: received or opened.", at: "event") }
        (self.installation, self.notification, self.event) = (installation, notification, event)
    }
}
