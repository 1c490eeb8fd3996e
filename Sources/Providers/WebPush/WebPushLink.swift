import Basics
import Cryptography
import Engine
import EventLoop
import HTTP
import Model
import Networking
import ProviderSupport

/// Sends one app's pushes to their push services. Its own room is that of the encryption, which all must pass.
@Loop
final class WebPushLink: BranchingLink {
    private let directory: ServiceDirectory
    private let encrypter: Encrypter = Encrypter()
    private var payloads: RenderCache = RenderCache()

    init(settings: WebPushSettings, tls: ClientTLS, clock: any Clock) {
        directory = ServiceDirectory(settings: settings, tls: tls, clock: clock)
    }

    var changed: @Loop () -> Void {
        get { directory.changed }
        set { directory.changed = newValue }
    }

    var capacity: Int { Encrypter.capacity }
    var room: Int { max(0, capacity - encrypter.count) }
    var outage: ProviderError? { directory.outage }

    /// Each service connects when it is given a push.
    func grow() {}
    func close() { directory.close() }

    func destination(of push: Push) -> Destination {
        guard let (address, reach) = try? directory.settings.hosts.admit(push.token) else { return Self.nowhere }
        let destination: Destination = Destination(name: address.description)
        // With a record, a named service is known as one, and never waits behind strangers.
        if reach == .anywhere { _ = directory.service(at: address, destination: destination, reach: reach) }
        return destination
    }

    func vacancy(at destination: Destination) -> Vacancy {
        destination == Self.nowhere ? Vacancy(capacity: 0, room: .max, wait: .zero) : directory.vacancy(at: destination)
    }

    func send(_ push: Push, completion: @escaping @Loop (Answer) -> Void) {
        func fail(_ reason: Reason) { completion(Answer(.rejected, reason: reason.rawValue)) }
        // The settings may have changed since the subscription was taken.
        guard let (address, reach) = try? directory.settings.hosts.admit(push.token) else {
            return fail(.endpointNotAllowed)
        }
        guard let keys = push.subscriptionKeys else { return fail(.noPublicKey) }
        let now: TimeSpan = directory.clock.uptime
        let service: PushService = directory.service(
            at: address, destination: Destination(name: address.description), reach: reach)
        guard !service.isRefused(now: now) else { return fail(.endpointNotAllowed) }
        let plaintext: [UInt8]
        do { plaintext = try self.plaintext(of: push) } catch { return fail(Reason(unrenderable: error)) }

        service.reserve(now: now)
        encrypter.encrypt(plaintext, to: keys) { [self] result in
            switch result {
            case .success(let body):
                service.add(PushService.Request(push: push, path: address.target, body: body, completion: completion))
            case .failure(let error):
                service.cancelReservation()
                completion(Answer(.rejected, reason: Reason.unsendable.rawValue, detail: error.description))
            }
            changed()
        }
    }

    /// Of the endpoints that are not allowed, whose pushes fail at once.
    private static let nowhere: Destination = Destination(name: "")

    private func plaintext(of push: Push) throws -> [UInt8] {
        try payloads.value(for: push.message, in: push.context) {
            PreparedPush(payload: try directory.renderer.payload(of: push.message, in: push.context))
        }.payload
    }
}
