import Basics
import Model

extension Engine {
    private nonisolated static let optOutsAtOnce: Int = 100

    /// The tallies for each `step` of `period`, in order of time. `step` is whole minutes, and `period` starts and ends at multiples of it.
    package func tallies(in period: Range<Timestamp>, step: TimeSpan, purpose: Name? = nil, app: String) async throws
        -> [Tally]
    {
        func fits(_ span: TimeSpan) -> Bool { step.milliseconds.isMultiple(of: span.milliseconds) }
        let span: TimeSpan = TallyRecord.spans.first(where: fits) ?? step
        let spans: ClosedRange<TimeSpan> = span...(fits(TallyRecord.day) ? TallyRecord.day : span)
        return try await search(in: app) {
            try $0.reader.tallies(in: period, spans: spans, step: step, purpose: purpose, app: $0.app)
        }
    }

    /// For retention: folds old hourly sums into daily ones, and removes the sums that have expired.
    func removeTallies(before cutoff: Timestamp) async throws {
        let limit: Int = RetentionWalk.windowSize
        var removed: Int = limit
        while removed == limit {
            try checkRunning()
            removed = try await write(for: Line.gateway, rows: limit / 4) { work in
                let old: [TallyRecord] = try work.storage.takeTallies(before: cutoff, limit: limit).get()
                let days: [TallyRecord] = old.filter { $0.span == TallyRecord.spans[0] }.map {
                    TallyRecord($0.tally, app: $0.app, purpose: $0.purpose, span: TallyRecord.day)
                }
                try work.storage.add(days.merged)
                return old.count
            }
        }
        try await remove(.days, for: Line.gateway, before: min(cutoff, retentionTime - TallyRecord.lifetimeOfDays))
    }

    /// Counts opt-outs in the background. Call it at startup and after a commit that stored some. Retention counts any that a failure
    /// leaves.
    package func startCountingOptOuts() {
        optOutRequests += 1
        guard optOutRequests == 1 else { return }
        Task {
            while case let requests = optOutRequests, requests > 0 {
                try? await countOptOuts()  // A database failure has already been logged.
                optOutRequests -= requests
            }
        }
    }

    /// Counts each waiting opt-out against the latest push that it answers, if there is one. Two nodes may safely do this at once.
    package func countOptOuts() async throws {
        while true {
            let waiting: [OptOut] = try await readers.read { try $0.optOuts(limit: Self.optOutsAtOnce) }
            guard !waiting.isEmpty else { return }
            var answers: [(optOut: OptOut, id: NotificationID)] = []
            for optOut in waiting {
                if let id = try await notification(answeredBy: optOut) { answers.append((optOut, id)) }
            }
            try await write(for: waiting[0].app, rows: waiting.count) { [answers] work in
                try work.storage.removeOptOuts(waiting.map(\.id))
                try work.load(answers.map(\.id)).get()
                let counted: [(OptOut, OpenNotification, Deferred<Bool>)] = try answers.compactMap { optOut, id in
                    try work[id].map { (optOut, $0, try work.storage.markOptedOut(optOut.person, after: id)) }
                }
                for (optOut, notification, isNew) in counted where try isNew.get() {
                    work.count(.optOut, to: notification, at: optOut.at)
                }
            }
        }
    }

    private func notification(answeredBy optOut: OptOut) async throws -> NotificationID? {
        var request: PageRequest? = PageRequest(limit: 1)
        while let page = request {
            try checkRunning()
            let (id, next): (NotificationID?, Cursor?) = try await readers.read { [salt] reader in
                let search = Search(reader: reader, app: optOut.app, salt: salt)
                let found: Page<Delivery> = try search.deliveries(optOut.candidates, page: page)
                // A guest's opt-out does not answer a push to the device's previous user, and nobody sees a background push.
                guard let delivery = found.items.first, delivery.finishedAt ?? optOut.at <= optOut.at,
                    delivery.user == optOut.user,
                    try search.summaries(of: [delivery.notification]).values.first?.isSilent != true
                else { return (nil, found.next) }
                return (delivery.notification, nil)
            }
            if let id { return id }
            request = next.map { PageRequest(limit: 1, cursor: $0) }
        }
        return nil
    }
}
