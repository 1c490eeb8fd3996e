import Basics
import JSON

/// A `Message` while its fields are being read, and the rules that hold between them.
struct MessageDraft {
    enum APNsField: String, Vocabulary { case payload, topic }

    var content: Content = Content()
    var apnsPayload: JSON?
    var apnsTopic: String?
    var priority: Priority?
    var lifetime: Lifetime?
    var collapseID: String?
    var label: Name?
    private var pushType: PushType?
    private var firstContentField: Message.Field?

    mutating func read(_ field: Message.Field, _ value: JSON) throws {
        switch field {
        case .to: break
        case .apns: try readAPNs(value)
        case .pushType: pushType = try value.readWord()
        case .priority: priority = try value.readWord()
        case .ttl: try setLifetime(try Lifetime(readingTTL: value))
        case .expiresAt: try setLifetime(.until(try value.readTime()))
        case .collapseID: collapseID = try Self.readCollapseID(value)
        case .label: label = try Name(reading: value)
        default:
            try readContent(field, value)
            firstContentField = firstContentField ?? field
        }
    }

    func settledPushType() throws -> PushType {
        guard let apnsPayload else {
            return pushType ?? (content.isAvailable && !content.isVisible ? .background : .alert)
        }
        if let firstContentField {
            throw InputProblem(
                "cannot go with apns.payload, which is the whole payload.", at: firstContentField.rawValue)
        }
        return pushType ?? PushType(inferredFrom: apnsPayload)
    }

    func checkContent(for pushType: PushType) throws {
        guard apnsPayload == nil else { return }
        if pushType == .alert, firstContentField == nil {
            throw InputProblem(
                "has nothing to send. Give a title or a body, content_available for a silent push, or apns.payload.",
                code: "empty_notification")
        }
        if pushType == .background, content.isVisible {
            throw InputProblem("is background, which cannot have a title, body, badge or sound.", at: "push_type")
        }
        if pushType == .liveActivity {
            throw InputProblem("is liveactivity, which needs apns.payload.", at: "push_type")
        }
        if content.link != nil, content.data.contains(where: { $0.name == "link" }) {
            throw InputProblem("is also written by the link field. Send one of them.", at: "data", "link")
        }
    }

    private mutating func readContent(_ field: Message.Field, _ value: JSON) throws {
        switch field {
        case .title: content.title = try value.readString()
        case .subtitle: content.subtitle = try value.readString()
        case .body: content.body = try value.readString()
        case .badge: content.badge = try value.readInteger(in: 0...Int(Int32.max))
        case .sound: content.sound = try value.readString()
        case .category: content.category = try value.readString()
        case .threadID: content.threadID = try value.readString()
        case .mutableContent: content.isMutable = try value.readBool()
        case .contentAvailable: content.isAvailable = try value.readBool()
        case .attachmentURL: content.attachmentURL = try Content.readAttachmentURL(value)
        case .link: content.link = try value.readString()
        case .data: content.data = try Content.readData(value)
        default: break
        }
    }

    private mutating func readAPNs(_ json: JSON) throws {
        try json.readFields { (field: APNsField, value: JSON) in
            switch field {
            case .payload:
                _ = try value.readObject()
                if value["aps"] == nil, value["alert"] != nil {
                    throw InputProblem("belongs inside aps, or the device will show nothing.", at: "alert")
                }
                if let aps = value["aps"] { _ = try JSON.inside("aps") { try aps.readObject() } }
                apnsPayload = value
            case .topic:
                let topic = try Name(reading: value).text
                guard isBundleID(topic) else {
                    throw InputProblem("must be a bundle id: letters, digits, dots and dashes.")
                }
                apnsTopic = topic
            }
        }
    }

    private mutating func setLifetime(_ value: Lifetime) throws {
        guard lifetime == nil else { throw InputProblem("is one too many: send ttl or expires_at, not both.") }
        lifetime = value
    }

    /// It travels as a header, which APNs limits in bytes, and which HTTP/2 forbids to start or end with a space.
    private static func readCollapseID(_ json: JSON) throws -> String {
        let id = try Name(reading: json).text
        guard id.utf8.count <= 64 else { throw InputProblem("is \(id.utf8.count) bytes long; the limit is 64.") }
        guard id.utf8.first != 0x20, id.utf8.last != 0x20 else {
            throw InputProblem("must not start or end with a space.")
        }
        return id
    }
}

package func isBundleID(_ text: String) -> Bool {
    !text.isEmpty && text.utf8.allSatisfy { $0.isAlphanumeric || ".-_".utf8.contains($0) }
}
