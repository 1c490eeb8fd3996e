/// Which of an app's tokens this is. Not an enum, so that Apple's next kind breaks nobody's `switch`.
public struct TokenKind: Codable, Hashable, Sendable {
    public static let app: TokenKind = TokenKind(word: "app")
    public static let voip: TokenKind = TokenKind(word: "voip")
    public static let pushToTalk: TokenKind = TokenKind(word: "pushtotalk")
    public static let location: TokenKind = TokenKind(word: "location")
    public static let complication: TokenKind = TokenKind(word: "complication")
    public static let fileProvider: TokenKind = TokenKind(word: "fileprovider")
    public static let widgets: TokenKind = TokenKind(word: "widgets")
    /// Each control has a token of its own, and `register` keeps only one of a kind. Use `Registrar.registerControls`.
    public static let controls: TokenKind = TokenKind(word: "controls")
    public static let nowPlaying: TokenKind = TokenKind(word: "nowplaying")
    public static let accessory: TokenKind = TokenKind(word: "accessory")
    public static let liveActivityStart: TokenKind = TokenKind(word: "liveactivity_start")

    /// With your own name for the activity, by which a backend updates it.
    public static func liveActivity(_ name: String) -> TokenKind { TokenKind(word: "liveactivity", activity: name) }

    /// One control among several. It is known by its token, so its token is never replaced, only removed.
    static func control(_ token: String) -> TokenKind { TokenKind(word: controls.word, control: token) }

    let word: String
    var activity: String?
    /// This tells controls apart in the saved state, and is not sent to the gateway.
    var control: String?

    var isControl: Bool { word == Self.controls.word }
}
