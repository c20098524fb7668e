// swift-tools-version:5.9
import PackageDescription

#if os(Linux)
// Pass the folder of libpercell_c to the linker, as scripts/test-swift does.
let library = Target.systemLibrary(name: "CPercell")
let frameworks: [LinkerSetting] = []
#else
// scripts/build-xcframework makes this.
let library = Target.binaryTarget(name: "CPercell", path: "CPercell.xcframework")
let frameworks: [LinkerSetting] = ["Metal", "QuartzCore", "CoreGraphics", "Foundation"].map { .linkedFramework($0) }
#endif

let package = Package(
    name: "Percell",
    platforms: [.iOS(.v15), .macOS(.v12)],
    products: [.library(name: "Percell", targets: ["Percell"])],
    targets: [
        library,
        .target(name: "Percell", dependencies: ["CPercell"], linkerSettings: frameworks),
        .executableTarget(name: "Sample", dependencies: ["Percell"]),
        .testTarget(name: "PercellTests", dependencies: ["Percell"]),
    ]
)
