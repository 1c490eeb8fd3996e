#if Postgres
    import Basics
    import Engine
    import Model
    import SQLSupport

    /// A commit's `Changes` as the other nodes hear of them, through NOTIFY: the sender's id, and then words, each a letter and
    /// its values with colons between. Names of apps have no space or colon. A node passes over a word that it does not know.
    enum NotifyPayload {
        /// A word has at most 120 bytes, and a payload at most 8,000.
        private static let wordLimit: Int = 60

        static func payloads(of changes: Changes, from process: Int) -> [String] {
            var words: [String] = changes.due.map { queue, due in
                let route: Route = queue.lane.route
                let lane: LaneID = LaneID(
                    app: 0, provider: route.provider, environment: route.environment, kind: queue.lane.kind)
                return "q:\(lane.code):\(queue.flow.number):\(due.milliseconds):\(route.app)"
            }
            words += changes.fanOuts.map {
                "a:\($0.notification.number):\($0.flow.number):\($1.milliseconds):\($0.app)"
            }
            words += changes.hooks.map { "h:\($0)" }
            words += changes.finished.map { "f:\($0.number)" }
            words += changes.withdrawals.devices.map { "w:\($0.number)" }
            words += changes.withdrawals.notifications.map { "x:\($0.number)" }
            words += changes.withdrawals.pushes.map { "p:\($0)" }
            words += changes.withdrawals.people.map { "u:\($0)" }
            words += changes.withdrawals.tokens.map { "k:\($0)" }
            if changes.isPauseNew {
                words += changes.pauses.map { "z:\($1.changedAt.milliseconds):\($1.isPaused ? 1 : 0):\($0)" }
            }
            if let time = changes.nextTimer { words.append("t:\(time.milliseconds)") }
            return stride(from: 0, to: words.count, by: wordLimit).map {
                "\(process) " + words[$0...].prefix(wordLimit).joined(separator: " ")
            }
        }

        /// Nil when all are the process's own.
        static func changes(in payloads: [String], exceptFrom process: Int) -> Changes? {
            let foreign: [String] = payloads.filter { !$0.hasPrefix("\(process) ") }
            guard !foreign.isEmpty else { return nil }
            var changes: Changes = Changes()
            for payload in foreign {
                for word in payload.utf8.split(separator: .ascii(" ")).dropFirst() {
                    read(word.split(separator: .ascii(":")).map { String(utf8: $0) }, into: &changes)
                }
            }
            return changes
        }

        private static func read(_ parts: [String], into changes: inout Changes) {
            guard parts.count > 1 else { return }
            let number: Int = Int(parts[1]) ?? 0
            switch parts[0] {
            case "q", "a":
                guard parts.count == 5, let flow = Int(parts[2]).map(Flow.init),
                    let due = Int(parts[3]).map(Timestamp.init(milliseconds:))
                else { return }
                if parts[0] == "a" {
                    changes.fanOuts[
                        Changes.Audience(app: parts[4], notification: NotificationID(number: number), flow: flow)] = due
                } else if let lane = try? LaneID(code: number) {
                    let queue: Changes.Queue = Changes.Queue(lane: lane.lane(of: parts[4]), flow: flow)
                    changes.due[queue] = earliest(changes.due[queue], due)
                }
            case "h": changes.hooks.insert(parts[1])
            case "f": changes.finished.append(NotificationID(number: number))
            case "w": changes.withdrawals.devices.insert(DeviceID(number: number))
            case "x": changes.withdrawals.notifications.insert(NotificationID(number: number))
            case "p": changes.withdrawals.pushes.insert(number)
            case "u": changes.withdrawals.people.insert(number)
            case "k": changes.withdrawals.tokens.insert(number)
            case "z" where parts.count == 4:
                changes.pauses[parts[3]] = AppPause(
                    isPaused: parts[2] == "1", changedAt: Timestamp(milliseconds: number))
            case "t": changes.nextTimer = earliest(changes.nextTimer, Timestamp(milliseconds: number))
            default: break
            }
        }
    }
#endif
