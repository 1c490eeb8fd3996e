#if Postgres
    import Engine
    import Basics
    import Model

    /// A commit's `Changes` as the other nodes hear of them, through NOTIFY: words of a letter and its values, after
    /// the sender's id. Names of apps have no space or colon. A node passes over a word that it does not know.
    enum Bulletin {
        /// Of at most 90 bytes each, which stays under the 8,000 bytes that a payload may have.
        private static let wordLimit: Int = 80

        static func payloads(of changes: Changes, from node: Int) -> [String] {
            var words = changes.due.map { lane, due in
                let key = LaneKey(
                    app: 0, provider: lane.route.provider, environment: lane.route.environment, kind: lane.kind)
                return "d:\(key.code):\(due.milliseconds):\(lane.route.app)"
            }
            words +=
                changes.expanding.map { "e:\($0)" } + changes.hooks.map { "h:\($0)" }
                + changes.finished.map { "f:\($0.number)" }
            words +=
                changes.withdrawals.devices.map { "w:\($0.number)" }
                + changes.withdrawals.notifications.map { "x:\($0.number)" }
            if let time = changes.nextChore { words.append("c:\(time.milliseconds)") }
            return stride(from: 0, to: words.count, by: wordLimit).map {
                "\(node) " + words[$0...].prefix(wordLimit).joined(separator: " ")
            }
        }

        static func read(_ payload: String, into changes: inout Changes) {
            for parts in payload.split(separator: " ").map({ $0.split(separator: ":") }) where parts.count > 1 {
                let number = Int(parts[1]) ?? 0
                switch parts[0] {
                case "d" where parts.count == 4:
                    guard let lane = try? LaneKey(code: number).lane(of: String(parts[3])), let due = Int(parts[2])
                    else { continue }
                    changes.due[lane] = earliest(changes.due[lane], Timestamp(milliseconds: due))
                case "e": changes.expanding.insert(String(parts[1]))
                case "h": changes.hooks.insert(String(parts[1]))
                case "f": changes.finished.append(NotificationID(number: number))
                case "w": changes.withdrawals.devices.insert(DeviceID(number: number))
                case "x": changes.withdrawals.notifications.insert(NotificationID(number: number))
                case "c": changes.nextChore = earliest(changes.nextChore, Timestamp(milliseconds: number))
                default: break
                }
            }
        }
    }
#endif
