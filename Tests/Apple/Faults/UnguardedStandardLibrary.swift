// With Swift 6, this fails with: 'seconds' is only available in iOS 16.0 or newer
func pause() async throws { try await Task.sleep(for: .seconds(1)) }
