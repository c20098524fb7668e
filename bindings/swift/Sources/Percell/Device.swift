import CPercell

/// An open backend. It, and all that is made from it, may be used from any thread.
public final class Device: @unchecked Sendable {
    /// What a device is, and what was decided when it opened.
    public struct Report: Sendable {
        /// The backend's name, such as `wgpu`.
        public let backend: String
        /// The processor or driver, in its own words.
        public let device: String
        /// Whether a real GPU does the work.
        public let isGPU: Bool
        /// Findings and choices, for people to read.
        public let details: [(name: String, value: String)]
    }

    let handle: OpaquePointer
    /// What this device is.
    public let report: Report

    /// The names of the backends in this build. One may still fail to open.
    public static var backends: [String] {
        (0...).lazy.map { percell_backend_name($0) }.prefix { $0 != nil }.map { String(cString: $0!) }
    }

    /// Opens one of `backends`, which then runs each kernel or fails. `auto` is a real GPU that passes
    /// its self-test, or else the CPU, and moves to the CPU when its GPU refuses a call.
    public init(_ backend: String = "auto") throws {
        let handle = try given { percell_device_open(try whole(backend), &$0) }
        let found = try given { percell_device_report(handle, &$0) }.pointee
        let details = (0..<found.detail_count).map {
            (name: String(cString: found.detail_names[$0]!), value: String(cString: found.detail_values[$0]!))
        }
        self.handle = handle
        report = Report(
            backend: String(cString: found.backend), device: String(cString: found.device),
            isGPU: found.kind == PERCELL_DEVICE_GPU, details: details)
    }

    deinit { percell_device_free(handle) }

    /// Shares a named function, or a file of functions and constants, with later kernels.
    public func addFunction(_ source: String) throws {
        try require(percell_device_add_function(handle, whole(source)))
    }

    /// Copies an array, a picture or another device's buffer here, so that calls needn't.
    public func upload(_ value: some ArgumentConvertible) throws -> Buffer {
        var buffer: OpaquePointer?
        try lending([value]) { percell_device_upload(handle, $0, &buffer) }
        return try Buffer(buffer!)
    }

    /// Parses a function, or a file that holds one. The first call of each kind compiles it.
    ///
    /// - Parameters:
    ///   - output: The width, height and depth, as many as it has. Otherwise each call takes the axes
    ///     that the kernel uses from the arrays that it indexes by them.
    ///   - constants: `this.constants`. A number is compiled in, and an array is uploaded.
    ///   - functions: Helpers: each a named function, or a file of functions and constants.
    ///   - maps: Functions whose results are further outputs, for `Buffer.mapped`.
    ///   - options: The settings that few kernels need.
    public func kernel(
        _ source: String,
        output: [Int]? = nil,
        constants: [String: any ArgumentConvertible] = [:],
        functions: [String] = [],
        maps: [String] = [],
        options: Kernel.Options = Kernel.Options()
    ) throws -> Kernel {
        let strings = CStrings()
        defer { withExtendedLifetime(strings) {} }
        var settings = percell_default_settings()
        settings.name = try strings.add([options.name]).pointee
        (settings.constant_count, settings.constant_names) = (constants.count, try strings.add(Array(constants.keys)))
        (settings.function_count, settings.functions) = (functions.count, try strings.add(functions))
        (settings.map_count, settings.maps) = (maps.count, try strings.add(maps))
        if let limit = options.loopLimit {
            if limit < 1 { throw PercellError(misuse: "the loop limit \(limit) is less than 1") }
            settings.loop_limit = UInt32(clamping: limit)
        }
        settings.result_type = options.resultType?.code ?? 0
        settings.flags = UInt32((options.doublePrecision ? PERCELL_FLAG_DOUBLE : 0) | (options.checked ? PERCELL_FLAG_CHECKED : 0))
        if options.fastMath { settings.flags |= UInt32(PERCELL_FLAG_FAST_MATH) }

        var made: OpaquePointer?
        try lending(Array(constants.values)) { values in
            try values.withUnsafeBufferPointer {
                settings.constant_values = $0.baseAddress
                return percell_kernel_new(handle, try whole(source), &settings, &made)
            }
        }
        let kernel = Kernel(made!)
        try output.map(kernel.setOutput)
        try options.seed.map(kernel.setSeed)
        return kernel
    }
}

/// Lists of C strings, which last as long as this does.
private final class CStrings {
    private var blocks: [UnsafeRawPointer] = []

    func add(_ strings: [String]) throws -> UnsafePointer<UnsafePointer<CChar>?> {
        keep(try strings.map { keep(Array(try whole($0).utf8CString)) })
    }

    private func keep<Element>(_ elements: [Element]) -> UnsafePointer<Element> {
        let block = UnsafeMutablePointer<Element>.allocate(capacity: elements.count)
        block.initialize(from: elements, count: elements.count)
        blocks.append(block)
        return UnsafePointer(block)
    }

    deinit { blocks.forEach { $0.deallocate() } }
}
