import Model

/// The work that one round after another sees to. With one writer there is one track. With two, the small lanes have
/// their own, and their rounds commit beside the others.
enum Track {
    case all, small, bulk

    /// Whether it also surveys, runs the timers and reads fan-outs.
    var hasUpkeep: Bool { self != .small }

    func includes(_ kind: Lane.Kind) -> Bool { self == .all || kind.isBulk == (self == .bulk) }
}
