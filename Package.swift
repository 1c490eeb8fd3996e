// swift-tools-version: 6.2
import PackageDescription

// A newer compiler or library may warn of something new, which must not stop a user's build. So warnings are errors
// only where .ci/run asks for that.
let warnings: [SwiftSetting] = Context.environment["MARTLET_STRICT"] == nil ? [] : [.treatAllWarnings(as: .error)]
// An `async` function runs where its caller does, which keeps a request on the event loop from end to end.
let settings: [SwiftSetting] = warnings + [.enableUpcomingFeature("NonisolatedNonsendingByDefault")]

func library(_ name: String, pkgConfig: String, apt: String) -> Target {
    .systemLibrary(name: name, pkgConfig: pkgConfig, providers: [.apt([apt])])
}

func module(_ name: String, uses dependencies: [Target.Dependency] = [], embedsFiles: Bool = false) -> Target {
    .target(name: name, dependencies: dependencies, swiftSettings: settings, plugins: embedsFiles ? ["EmbedFiles"] : [])
}

// A module names all that it uses, through others too: SwiftPM rebuilds it only when one that it names has changed.
let foundations: [Target.Dependency] = ["Basics", "JSON", "Cryptography", "EventLoop"]
let http: [Target.Dependency] = ["Networking", "HTTP"]
let domain: [Target.Dependency] = foundations + ["Domain"]
let configured: [Target.Dependency] = domain + http + ["API", "APNs", "FCM", "Dispatching", "Webhooks"]
let gateway: [Target.Dependency] = configured + ["Configuration", "SQLStore", "Simulator", "WebClient"]

let package = Package(
    name: "martlet",
    // For MartletClient. The gateway builds on Linux only.
    platforms: [.iOS(.v15), .macOS(.v12), .tvOS(.v15), .watchOS(.v8)],
    // The gateway is left implicit. As a product, its modules' names would clash with those of whoever uses the library.
    products: [.library(name: "MartletClient", targets: ["MartletClient"])],
    traits: [.trait(name: "Postgres", description: "Adds the PostgreSQL store, which needs libpq.")],
    targets: [
        library("CNghttp2", pkgConfig: "libnghttp2", apt: "libnghttp2-dev"),
        library("COpenSSL", pkgConfig: "openssl", apt: "libssl-dev"),
        library("CSQLite", pkgConfig: "sqlite3", apt: "libsqlite3-dev"),
        library("CYAML", pkgConfig: "yaml-0.1", apt: "libyaml-dev"),
        library("CCurl", pkgConfig: "libcurl", apt: "libcurl4-openssl-dev"),
        library("CZlib", pkgConfig: "zlib", apt: "zlib1g-dev"),
        .systemLibrary(name: "CLinux"),
        // Without pkgConfig, which would warn of a missing libpq in builds that do not use it.
        .systemLibrary(name: "CPostgres"),

        // These know nothing of pushes.
        module("Basics"),
        module("JSON", uses: ["Basics"]),
        module("Cryptography", uses: ["Basics", "COpenSSL"]),
        module("EventLoop", uses: ["Basics", "CLinux"]),
        module("Networking", uses: ["Basics", "Cryptography", "EventLoop"]),
        module("HTTP", uses: ["Basics", "Cryptography", "EventLoop", "Networking", "CNghttp2"]),
        module("WebClient", uses: ["Basics", "CCurl"]),

        // The gateway.
        module("Domain", uses: foundations),
        module("ProviderSupport", uses: domain + http),
        module("APNs", uses: domain + http + ["ProviderSupport"]),
        module("FCM", uses: domain + http + ["ProviderSupport"]),
        module("Dispatching", uses: domain),
        module("Webhooks", uses: domain + ["WebClient"]),
        module("Transfer", uses: domain + ["CZlib"]),
        module(
            "SQLStore", uses: domain + ["CSQLite", .target(name: "CPostgres", condition: .when(traits: ["Postgres"]))],
            embedsFiles: true),
        .target(
            name: "API", dependencies: domain + http + ["Transfer"], exclude: ["Embedded"], swiftSettings: settings,
            plugins: ["EmbedFiles"]),
        module("Simulator", uses: foundations + http),
        module("Configuration", uses: configured + ["CYAML"]),
        .executableTarget(
            name: "martlet", dependencies: gateway, swiftSettings: settings,
            // Requests are allocated on one thread and freed on another, which glibc's allocator does slowly.
            linkerSettings: [.linkedLibrary("jemalloc", .when(configuration: .release))]),

        .target(name: "MartletClient", swiftSettings: warnings),

        .executableTarget(name: "FileEmbedder", swiftSettings: settings),
        .plugin(name: "EmbedFiles", capability: .buildTool(), dependencies: ["FileEmbedder"]),

        .target(
            name: "FuzzTargets", dependencies: domain + http, path: "Tests/FuzzTargets", swiftSettings: settings),
        .testTarget(
            name: "MartletTests",
            dependencies: gateway + ["ProviderSupport", "Transfer", "martlet", "MartletClient", "FuzzTargets"],
            swiftSettings: settings),
    ]
)
