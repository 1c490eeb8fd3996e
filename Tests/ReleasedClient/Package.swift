// swift-tools-version: 6.2
import PackageDescription

// scripts/check_released_client.py copies this package, and puts a release's Sources/MartletClient into the copy.
let package = Package(
    name: "ReleasedClient",
    targets: [
        .target(name: "MartletClient"),
        .executableTarget(name: "ReleasedClient", dependencies: ["MartletClient"]),
    ]
)
