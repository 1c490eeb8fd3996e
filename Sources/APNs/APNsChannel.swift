import Basics
import Cryptography
import Domain
import EventLoop
import HTTP
import ProviderSupport

/// Sends one app's pushes to one of Apple's environments.
@Loop
final class APNsChannel: PooledChannel {
    /// Each connection has a provider token of its own, made at its first use. Apple's rule that a token may change
    /// only every 20 minutes is per connection, so this keeps it across restarts and nodes with no coordination.
    private final class ConnectionToken {
        let header: HeaderBlock
        let serial: Int
        let replaceAt: TimeSpan

        init(jwt: String, serial: Int, madeAt uptime: TimeSpan) {
            header = HeaderBlock([Header("authorization", "bearer " + jwt)])
            self.serial = serial
            replaceAt = uptime + .seconds(.random(in: 40 * 60...50 * 60))  // Apple refuses it at 60 minutes.
        }
    }

    /// The last message sent, which in a fan-out is the next one too.
    private struct Prepared {
        let message: Message
        let expiresAt: Timestamp
        let headers: HeaderBlock
        let payload: [UInt8]
    }

    let pool: ConnectionPool
    private let credential: SigningKey
    private let renderer: PayloadRenderer
    private let clock: any Clock
    private let requestLine: HeaderBlock
    private var suspicion: TokenSuspicion = TokenSuspicion()
    private var prepared: Prepared?
    private var headers: HeaderBlock = HeaderBlock()

    init(client: ClientSettings, credential: SigningKey, renderer: PayloadRenderer, clock: any Clock) {
        pool = ConnectionPool(settings: client, clock: clock)
        requestLine = client.headers(method: "POST")
        self.credential = credential
        self.renderer = renderer
        self.clock = clock
    }

    func send(_ push: Push, completion: @escaping @Loop (Answer) -> Void) {
        guard let connection = pool.available else { return completion(Answer(.notSent)) }
        guard let prepared = try? prepare(push) else {
            return completion(Answer(.rejected, reason: Reason.unsendable.rawValue))
        }
        guard let token = try? token(of: connection) else {
            return completion(Answer(.credentialRefused, reason: "InvalidProviderToken"))
        }
        headers.removeAll()
        headers.add(contentsOf: requestLine)
        headers.add(":path", isUnique: true) { path in
            path.append(literal: "/3/device/")
            path.append(text: push.token.text)
        }
        headers.add(contentsOf: token.header)
        headers.add(contentsOf: prepared.headers)
        headers.add("apns-id", isUnique: true, value: push.reference.write)
        connection.send(headers, body: prepared.payload) { [self, serial = token.serial] result in
            switch result {
            case .notProcessed: completion(Answer(.notSent))
            case .failed(let error): completion(Answer(error))
            case .answered(let response):
                let response = APNsResponse(status: response.status, body: response.body)
                let verdict = act(on: response.meaning, connection: connection, serial: serial)
                completion(Answer(verdict, reason: response.reason, status: response.status))
            }
        }
    }

    private func act(on meaning: APNsResponse.Meaning, connection: ClientConnection, serial: Int) -> Answer.Verdict {
        switch meaning {
        case .plain(let verdict):
            connection.isProven = true
            suspicion.accepted(serial: serial)
            return verdict
        case .reconnect(let verdict):
            connection.retire()
            return verdict
        case .providerTokenRefused:
            connection.retire()
            let action = suspicion.refused(serial: serial)
            if action == .replaceAllConnections { pool.retireAll() }
            return action == .blameCredential ? .credentialRefused : .retry()
        }
    }

    private func prepare(_ push: Push) throws -> Prepared {
        if let prepared, prepared.message === push.message, prepared.expiresAt == push.expiresAt { return prepared }
        let rendering = try renderer.render(push.message, expiresAt: push.expiresAt)
        var headers = HeaderBlock()
        for (name, value) in rendering.headers {
            headers.add(name, value, isUnique: name == "apns-expiration" || name == "apns-collapse-id")
        }
        let fresh = Prepared(
            message: push.message, expiresAt: push.expiresAt, headers: headers, payload: rendering.payload)
        prepared = fresh
        return fresh
    }

    private func token(of connection: ClientConnection) throws(CryptographyError) -> ConnectionToken {
        let uptime = clock.uptime
        if let token = connection.context as? ConnectionToken, uptime < token.replaceAt { return token }
        let token = ConnectionToken(
            jwt: try credential.providerToken(issuedAt: clock.now), serial: suspicion.nextSerial(), madeAt: uptime)
        connection.context = token
        return token
    }
}
