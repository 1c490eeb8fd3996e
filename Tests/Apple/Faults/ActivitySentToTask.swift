// With Swift 6, this fails with: risks causing data races
import ActivityKit

@available(iOS 16.1, *)
func watch<Attributes: ActivityAttributes & Sendable>(_ type: Attributes.Type) async {
    for await activity in Activity<Attributes>.activityUpdates {
        Task {
            for await token in activity.pushTokenUpdates { print(token) }
        }
    }
}
