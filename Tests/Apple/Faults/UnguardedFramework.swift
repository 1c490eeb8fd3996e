// With Swift 6, this fails with: 'pushToStartTokenUpdates' is only available in iOS 17.2 or newer
import ActivityKit

@available(iOS 16.1, *)
func watch<Attributes: ActivityAttributes>(_ type: Attributes.Type) async {
    for await token in Activity<Attributes>.pushToStartTokenUpdates { print(token) }
}
