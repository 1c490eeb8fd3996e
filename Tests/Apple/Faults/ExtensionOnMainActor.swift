// With the main actor by default, this fails with: different actor isolation from nonisolated overridden declaration
import MartletClient

final class NotificationService: MartletServiceExtension {}
