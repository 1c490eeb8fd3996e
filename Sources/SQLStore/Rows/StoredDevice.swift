import Cryptography
import JSON
import Model

/// A whole row of `devices`.
struct StoredDevice {
    let device: Device
    let binding: Int
    let ownerBinding: Int
}

extension Database {
    func device(_ id: DeviceID, app: Int) throws -> StoredDevice? {
        try sql(
            """
            SELECT token, created_at, provider, kind, environment, user, installation, locale, time_zone, app_version,
                registered_at, retired_reason, retired_at, interests, activity, public_key, permissions, binding,
                    owner_binding
            FROM devices WHERE id = ? AND app = ?
            """
        ).bind(id.number).bind(app).first { row in
            var device = Device(id: id, token: DeviceToken(stored: row.text() ?? ""), createdAt: row.time())
            (device.provider, device.kind, device.environment) = (
                try row.word(), try row.word(), try row.optionalWord()
            )
            device.user = row.name()
            device.installation = row.bytes().map(Installation.init)
            (device.locale, device.timeZone, device.appVersion) = (row.name(), row.name(), row.name())
            device.registeredAt = row.optionalTime()
            let (reason, retiredAt) = (row.text(), row.optionalTime())
            if let reason, let at = retiredAt {
                device.retirement = .init(reason: reason, at: at)
            }
            if let json = row.bytes() { device.interests = try Interests(stored: json) }
            (device.activity, device.publicKey) = (row.name(), row.bytes().map(PublicKey.init(stored:)))
            device.permissions = row.optionalInt().map(Permissions.init(code:))
            return StoredDevice(device: device, binding: row.int(), ownerBinding: row.int())
        }
    }

    func deviceID(token: DeviceToken, app: Int) throws -> Statement {
        try sql("SELECT id FROM devices WHERE token = ? AND app = ?").bind(token.text).bind(app)
    }

    func device(token: DeviceToken, app: Int) throws -> StoredDevice? {
        try deviceID(token: token, app: app)
            .first { DeviceID(number: $0.int()) }.flatMap { try device($0, app: app) }
    }

    func devices(installation: Installation?, app: Int) throws -> [StoredDevice] {
        guard let installation else { return [] }
        return try sql("SELECT id FROM devices WHERE installation = ? AND app = ?").bind(blob: installation.digest)
            .bind(app)
            .all { DeviceID(number: $0.int()) }.compactMap { try device($0, app: app) }
    }

    func save(_ stored: StoredDevice, app: Int, isNew: Bool) throws {
        let device = stored.device
        try sql(
            isNew
                ? """
                INSERT INTO devices (token, created_at, provider, kind, environment, user, installation, locale,
                    time_zone,
                    app_version, registered_at, retired_reason, retired_at, interests, activity, public_key,
                        permissions, binding, owner_binding, id, app)
                VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)
                """
                : """
                UPDATE devices SET (token, created_at, provider, kind, environment, user, installation, locale,
                    time_zone,
                    app_version, registered_at, retired_reason, retired_at, interests, activity, public_key,
                        permissions, binding, owner_binding)
                = (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?) WHERE id = ? AND app = ?
                """
        )
        .bind(device.token.text).bind(device.createdAt).bind(device.provider.code).bind(device.kind.code)
        .bind(device.environment?.code).bind(device.user?.text).bind(blob: device.installation?.digest)
        .bind(device.locale?.text).bind(device.timeZone?.text).bind(device.appVersion?.text).bind(device.registeredAt)
        .bind(device.retirement?.reason).bind(device.retirement?.at).bind(utf8: device.interests.stored)
        .bind(device.activity?.text).bind(blob: device.publicKey?.bytes).bind(device.permissions?.code)
        .bind(stored.binding).bind(stored.ownerBinding).bind(device.id.number).bind(app).run()
    }
}

extension Interests {
    private static let prefixes: [(source: Source, prefix: String)] = [(.backend, ""), (.client, "client_")]

    init(stored bytes: [UInt8]) throws(DatabaseError) {
        guard let json = try? JSON(parsing: bytes) else { throw .damaged("topics or tags that are not JSON") }
        self.init()
        for (source, prefix) in Self.prefixes {
            for topic in json[prefix + "topics"]?.elements ?? [] { topics[Name(stored: topic.string ?? "")] = source }
            for tag in json[prefix + "tags"]?.members ?? [] {
                tags[Name(stored: tag.name)] = Tag(value: tag.value.string ?? "", source: source)
            }
        }
    }

    fileprivate var stored: [UInt8]? {
        guard !topics.isEmpty || !tags.isEmpty else { return nil }
        var members: [JSON.Member] = []
        for (source, prefix) in Self.prefixes {
            let ownTopics = topics.filter { $0.value == source }.keys.sorted().map { JSON.string($0.text) }
            let ownTags = tags.filter { $0.value.source == source }.sorted { $0.key < $1.key }
            if !ownTopics.isEmpty { members.append(.init(prefix + "topics", .array(ownTopics))) }
            if !ownTags.isEmpty {
                members.append(.init(prefix + "tags", .object(ownTags.map { .init($0.text, .string($1.value)) })))
            }
        }
        return JSON.object(members).bytes
    }
}
