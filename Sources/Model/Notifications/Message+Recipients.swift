import Basics

/// Whom a message goes to, and when. Every store reads an audience by these rules.
extension Message {
    package enum Verdict: Equatable, Sendable {
        case send(due: Timestamp)
        /// It is one of the audience, so this is logged however it was reached.
        case skip(Reason)
        /// It is not one of the audience, so this is logged only if it was named.
        case leaveOut(Reason)

        package var reasonToLeaveOut: Reason? { if case .leaveOut(let reason) = self { reason } else { nil } }
    }

    package func suits(_ provider: ProviderKind) -> Bool {
        switch provider {
        case .apns: true
        case .fcm: apnsPayload == nil && (pushType == .background || pushType == .alert && saysAnythingToAndroid)
        }
    }

    /// Whether `verdict` needs more of a device than that it is active and of the right kind.
    package var looksAtDevices: Bool {
        if case .local = timing { true } else { filter != nil || isSealed || wantedActivity != nil }
    }

    /// `device` is nil for a token that is not registered, or unless `looksAtDevices`.
    package func verdict(on device: Device?, isNamedByToken: Bool, accepted: Timestamp, now: Timestamp) -> Verdict {
        if let device {
            if !isNamedByToken, let wantedActivity, device.activity != wantedActivity {
                return .leaveOut(.noActiveDevice)
            }
            if filter?.admits(device) == false { return .leaveOut(.filtered) }
        }
        if isSealed, device?.publicKey == nil { return .skip(.noPublicKey) }
        guard case .local(let time, let fallback) = timing else {
            return .send(due: rate == nil ? timing.span(accepted: accepted).first : now)
        }
        let due = (device?.timeZone.flatMap { TimeZone.named($0.text) } ?? fallback).moment(of: time)
        return now - due > Timing.grace ? .skip(.localTimePassed) : .send(due: max(due, now))
    }

    /// The place in the content's translations of the closest: `fr-CA`, then `fr`. Nil for the plain fields.
    package func language(for locale: Name?) -> Int? {
        guard !content.translations.isEmpty, let tags = locale.flatMap({ LanguageTag($0.text) })?.fallbacks else {
            return nil
        }
        return tags.lazy.compactMap { tag in self.content.translations.firstIndex { $0.tag == tag } }.first
    }

    /// Whether to stop reading the audience, because nothing that is left could be sent in time.
    package func isOver(accepted: Timestamp, now: Timestamp) -> Bool {
        if case .until(let time) = lifetime { return time <= now }
        return rate == nil && lifetime.deadline(from: timing.span(accepted: accepted).last) <= now
    }

    /// A badge or a sound alone would make an empty message, and FCM demotes an app whose urgent ones show nothing.
    private var saysAnythingToAndroid: Bool {
        content.alert.hasTitleOrBody || isSealed || content.isAvailable || !content.data.isEmpty || content.link != nil
            || content.attachmentURL != nil
    }

    private var wantedActivity: Name? { liveActivity?.event == .start ? nil : liveActivity?.activity }
}
