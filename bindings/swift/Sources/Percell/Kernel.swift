import CPercell

/// A JavaScript function that is ready to run over a grid.
public final class Kernel: @unchecked Sendable {
    /// The settings that few kernels need.
    public struct Options: Sendable {
        /// The file name that errors show.
        public var name = "kernel.js"
        /// How many loop iterations one cell may run before the call fails; by default 2^24.
        public var loopLimit: Int?
        /// Makes `Math.random()` repeatable, with the same values on every backend.
        public var seed: UInt64?
        /// Computes in JavaScript's own doubles. The CPU backends can, and `auto` goes there.
        public var doublePrecision = false
        /// Fails a run at an index out of bounds and the like. Only `cpu` can, and `auto` goes there.
        public var checked = false
        /// Allows fused multiply-add and reordered sums, which can change the last bits.
        public var fastMath = false
        /// Converts each number that is returned, as storing into a typed array of this type would.
        /// Otherwise a fraction is a float and an integer is exact.
        public var resultType: ResultType?

        /// The defaults.
        public init() {}
    }

    private let handle: OpaquePointer

    init(_ handle: OpaquePointer) { self.handle = handle }

    deinit { percell_kernel_free(handle) }

    /// Computes every cell, and leaves the result on the device.
    public func run(_ arguments: any ArgumentConvertible...) throws -> Buffer {
        try run(arguments: arguments)
    }

    /// Likewise, when the number of arguments is known only at run time.
    public func run(arguments: [any ArgumentConvertible]) throws -> Buffer {
        var result: OpaquePointer?
        try lending(arguments) { percell_kernel_run(handle, $0, $0.count, &result) }
        return try Buffer(result!)
    }

    /// Computes every cell straight into `result`, which must fit exactly. Floats round integers past
    /// 2^24, which a `Buffer` keeps.
    public func run(_ arguments: any ArgumentConvertible..., into result: inout [Float]) throws {
        try result.withUnsafeMutableBufferPointer { try run(arguments, into: $0) }
    }

    /// Likewise. No argument may overlap `result`.
    public func run(_ arguments: any ArgumentConvertible..., into result: UnsafeMutableBufferPointer<Float>) throws {
        try run(arguments, into: result)
    }

    private func run(_ arguments: [any ArgumentConvertible], into result: UnsafeMutableBufferPointer<Float>) throws {
        try lending(arguments) { percell_kernel_run_into(handle, $0, $0.count, result.baseAddress, result.count) }
    }

    /// Likewise, for a kernel that draws with `this.color`.
    public func draw(_ arguments: any ArgumentConvertible..., into picture: MutablePicture) throws {
        var canvas = try picture.described()
        try lending(arguments) { percell_kernel_draw_into(handle, $0, $0.count, &canvas) }
    }

    /// Starts `run` and returns at once. Arrays and pictures are copied first.
    public func start(_ arguments: any ArgumentConvertible...) throws -> Run {
        var task: OpaquePointer?
        try lending(arguments) { percell_kernel_start(handle, $0, $0.count, &task) }
        return Run(task!)
    }

    /// Compiles it for such arguments, and throws what a call would be refused for.
    public func check(_ arguments: any ArgumentConvertible...) throws {
        try lending(arguments) { percell_kernel_check(handle, $0, $0.count) }
    }

    /// Changes a constant that it was made with, for the calls that start from now on.
    public func setConstant(_ name: String, to value: some ArgumentConvertible) throws {
        try lending([value]) { percell_kernel_set_constant(handle, try whole(name), $0) }
    }

    /// Changes the output's size, likewise.
    public func setOutput(_ size: [Int]) throws {
        try require(percell_kernel_set_output(handle, sizes(size, of: "the output size"), size.count))
    }

    /// Sets the seed, and starts `Math.random()` from its beginning.
    public func setSeed(_ seed: UInt64) throws {
        try require(percell_kernel_set_seed(handle, seed))
    }

    /// A kernel that computes only a box of the output: a range of cells on each axis, x first.
    public func region(_ box: Range<Int>...) throws -> Kernel {
        let origin = try sizes(box.map(\.lowerBound), of: "the origin")
        return Kernel(try given { percell_kernel_region(handle, origin, box.map(\.count), box.count, &$0) })
    }

    /// Why `auto` last moved a call from its GPU to the CPU, if it ever did.
    public var fallbackReason: PercellError? {
        var reason: UnsafePointer<percell_error>?
        percell_kernel_fallback_reason(handle, &reason)
        return reason.map { PercellError($0.pointee) }
    }
}
