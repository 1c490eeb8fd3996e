import Basics
import Engine
import Model
import Networking

extension Answer {
    /// For a request that got no answer.
    package init(_ error: NetworkError, waitingAtLeast wait: TimeSpan = .zero) {
        self.init(.retry(atLeast: wait), reason: (error.isTimeout ? Reason.timeout : .connectionLost).rawValue)
    }
}

extension ProviderError {
    /// For a server that takes connections and answers no request. `cause` is how the last one was lost.
    package init(silence cause: NetworkError) {
        self.init(
            reason: "NoAnswer",
            hint:
                """
                The server has stopped answering requests: \(cause). Check the provider's status page, any proxy or \
                firewall on the way, and that request_timeout is not too short.
                """)
    }

    /// For a connection that could not be made, or that brought no answer.
    package init(_ error: NetworkError) {
        guard error.kind != .unanswered else {
            self.init(silence: error)
            return
        }
        let (reason, advice) =
            switch error.kind {
            case .nameLookup: ("NameLookupFailed", "Check the url and this machine's DNS.")
            case .connect, .timedOut, .unanswered:
                ("ConnectFailed", "Check that the firewall lets this machine out, or set proxy if it must use one.")
            case .privateAddress: (Reason.endpointNotAllowed.rawValue, Reason.endpointNotAllowed.hint)
            case .proxy:
                ("ProxyFailed", "Check the proxy's address and login, and that it allows CONNECT to this host.")
            case .certificate:
                (
                    "CertificateRefused",
                    """
                    A root is probably missing: install ca-certificates, or name it in ca_file (as a proxy that \
                    inspects TLS needs). Also check the url and this machine's clock.
                    """
                )
            case .tls, .broken:
                (
                    "HandshakeFailed",
                    "Check that the url leads to a server that speaks HTTP/2 over TLS, and any certificate_file."
                )
            }
        self.init(reason: reason, hint: "No connection: \(error). \(advice)")
    }
}
