import Basics
import EventLoop
import Networking

/// What the connections to one server have learnt of it together: how many requests it should have at once, which of
/// them are overdue, and whether it has fallen silent. It drives the three state machines that decide those things.
@Loop
final class FlowControl {
    /// What is noted of a request when it is sent.
    struct Ticket {
        fileprivate let window: RequestWindow.Ticket
        /// Requests are numbered in the order in which they are sent.
        fileprivate let number: Int
    }

    /// Called when a silence begins or ends, and when it allows another probe.
    var changed: @Loop () -> Void = {}
    private(set) var silence: Silence?

    private let backoff: Backoff
    private let clock: any Clock
    private let alarm: Alarm
    private var window: RequestWindow = RequestWindow()
    private var line: LineProgress
    /// Only those on connections that still take requests, so that what is stuck on a dead one holds up nothing.
    private(set) var inFlight: Int = 0
    private var lastSent: Int = 0
    private var highestAnswered: Int = 0

    init(transport: TransportSettings, clock: any Clock) {
        backoff = transport.redial
        self.clock = clock
        alarm = Alarm(clock: clock)
        line = LineProgress(timeout: transport.requestTimeout)
    }

    /// How many requests the server should have at once.
    var limit: Int { silence == nil ? window.limit : 1 }

    /// How many more may be sent now, on connections that allow so many streams in all.
    func room(streams: Int) -> Int {
        max(0, min(streams - inFlight, silence?.allowance(now: clock.uptime) ?? window.limit - inFlight))
    }

    /// The request counts as in flight until it is released.
    func sent(now: TimeSpan) -> Ticket {
        inFlight += 1
        lastSent += 1
        if silence != nil {
            silence?.sentProbe(now: now)
            setAlarm(now: now)
        }
        return Ticket(window: window.sent(inFlight: inFlight, now: now), number: lastSent)
    }

    func release(_ count: Int) { inFlight -= count }

    func answered(_ ticket: Ticket, now: TimeSpan) {
        highestAnswered = max(highestAnswered, ticket.number)
        line.answered(sentAt: ticket.window.sentAt, now: now)
        // How long this answer took says nothing about a server that has only now come back.
        guard silence == nil else { return endSilence() }
        window.answered(ticket.window, inFlight: inFlight, now: now)
    }

    func deadline(of ticket: Ticket) -> TimeSpan { line.deadline(sentAt: ticket.window.sentAt) }

    /// A time-out shows that no earlier request has been answered for that long. If no later one has been answered
    /// either, the server is silent.
    func timedOut(_ ticket: Ticket, with error: NetworkError, now: TimeSpan) {
        if ticket.number > highestAnswered { noteSilence(cause: error, now: now) }
    }

    func noteSilence(cause: NetworkError, now: TimeSpan) {
        guard silence == nil else { return silence?.lostRequest(to: cause, now: now) ?? () }
        silence = Silence(cause: cause, backoff: backoff, now: now)
        setAlarm(now: now)
        changed()
    }

    private func endSilence() {
        silence = nil
        // What comes back may be weaker than what left.
        window = RequestWindow()
        alarm.cancel()
        changed()
    }

    private func setAlarm(now: TimeSpan) {
        guard let silence else { return }
        alarm.ring(by: silence.nextProbe > now ? silence.nextProbe : silence.lapsesAt) { self.wake() }
    }

    private func wake() {
        let now: TimeSpan = clock.uptime
        guard let silence, now < silence.lapsesAt else { return endSilence() }
        setAlarm(now: now)
        changed()
    }
}
