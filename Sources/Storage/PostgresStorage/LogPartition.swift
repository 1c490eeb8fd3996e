#if Postgres
    import Basics

    /// A range of the log's ids that can be dropped at once.
    struct LogPartition: Sendable {
        let ids: Range<Int>
        /// The time of its latest entry. Nil while it may still get more.
        let closedAt: Timestamp?
    }

    extension LogPartition {
        enum Fate { case drop, wait, deleteRows }

        /// Dropping a partition costs next to nothing and leaves no dead rows, so its old entries may wait for the rest for an
        /// eighth of the retention. In a quiet log that would not be enough, and they are deleted one by one.
        func fate(cutoff: Timestamp, now: Timestamp) -> Fate {
            guard let closedAt else { return .deleteRows }
            if closedAt < cutoff { return .drop }
            return closedAt < cutoff + .milliseconds((now - cutoff).milliseconds / 8) ? .wait : .deleteRows
        }
    }
#endif
