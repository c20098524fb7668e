import CPercell

/// A way to make one number of many. It is not an enum, because later versions may have more.
public struct Reduction: Hashable, Sendable {
    let code: percell_reduction

    /// The sum, added pairwise in an order that depends only on the shape.
    public static let sum = Reduction(code: PERCELL_REDUCE_SUM)
    /// The least; NaN if there is one.
    public static let min = Reduction(code: PERCELL_REDUCE_MIN)
    /// The greatest, likewise.
    public static let max = Reduction(code: PERCELL_REDUCE_MAX)
    /// The index of the first element that is the least, or of the first NaN.
    public static let argMin = Reduction(code: PERCELL_REDUCE_ARG_MIN)
    /// The index of the first element that is the greatest, or of the first NaN.
    public static let argMax = Reduction(code: PERCELL_REDUCE_ARG_MAX)
    /// The sum over the count.
    public static let mean = Reduction(code: PERCELL_REDUCE_MEAN)
}

/// A result or an upload, on its device, which any kernel can take. Its contents never change. A
/// fault on a GPU may surface only when it is read.
public final class Buffer: ArgumentConvertible, @unchecked Sendable {
    private let handle: OpaquePointer
    /// Its depth, height, width and components, as far as it has them.
    public let shape: [Int]
    /// How many numbers it has, or bytes if it is a picture.
    public let count: Int
    /// Whether it was drawn with `this.color`, or uploaded as a `Picture`.
    public let isPicture: Bool
    /// A type that holds each of its numbers: the chosen one, or what it was computed or uploaded as.
    public let resultType: ResultType

    init(_ handle: OpaquePointer) throws {
        let info = try given { percell_buffer_describe(handle, &$0) }.pointee
        var element: percell_element = 0
        try require(percell_buffer_result_type(handle, &element))
        self.handle = handle
        resultType = ResultType(code: element)
        shape = Array([info.shape.0, info.shape.1, info.shape.2, info.shape.3].prefix(info.rank))
        (count, isPicture) = (info.count, info.is_picture)
    }

    deinit { percell_buffer_free(handle) }

    public var kernelArgument: KernelArgument {
        .borrowed { use in try withExtendedLifetime(self) { try use(percell_buffer_value(self.handle)) } }
    }

    /// Blocks until it is computed, and throws any fault, without reading it back.
    public func wait() throws { try require(percell_buffer_wait(handle)) }

    /// The type in which to hand a result on: the chosen one, `float64` in double precision, and
    /// otherwise `float32` unless that would round one of its numbers. It may have to read them.
    public func exactType() throws -> ResultType {
        var element: percell_element = 0
        try require(percell_buffer_exact_type(handle, &element))
        return ResultType(code: element)
    }

    /// Its numbers, with the last length of its shape varying fastest. Floats round doubles, and
    /// integers past 2^24.
    public func floats() throws -> [Float] { try array { try read(into: $0) } }

    /// Likewise, with nothing rounded.
    public func doubles() throws -> [Double] {
        try array { try require(percell_buffer_read_doubles(handle, $0.baseAddress, $0.count)) }
    }

    /// Likewise, converted as storing into a typed array converts: an integer type drops a fraction
    /// and wraps. It throws for a 64-bit integer, which no such array holds.
    public func values<Element: Scalar>(as type: Element.Type) throws -> [Element] { try array { try read(into: $0) } }

    /// Its picture's RGBA bytes, top row first.
    public func pixels() throws -> [UInt8] {
        let (width, height) = isPicture ? (shape[1], shape[0]) : (0, 0)
        return try array { try read(into: MutablePicture(UnsafeMutableRawBufferPointer($0), width: width, height: height)) }
    }

    /// Copies its numbers to `result`, which must fit exactly.
    public func read(into result: UnsafeMutableBufferPointer<Float>) throws {
        try require(percell_buffer_read(handle, result.baseAddress, result.count))
    }

    /// Likewise, converted as by `values(as:)`.
    public func read<Element: Scalar>(into result: UnsafeMutableBufferPointer<Element>) throws {
        let memory = UnsafeMutableRawBufferPointer(result)
        try require(percell_buffer_read_as(handle, Element._elementCode, memory.baseAddress, memory.count))
    }

    /// Copies its picture to one of the same size.
    public func read(into picture: MutablePicture) throws {
        var canvas = try picture.described()
        try require(percell_buffer_read_picture(handle, &canvas))
    }

    /// What a mapped function returned, in the call whose result this is.
    public func mapped(_ function: String) throws -> Buffer {
        try Buffer(given { percell_buffer_mapped(handle, try whole(function), &$0) })
    }

    /// Reduces all its elements on its device, and reads back only the answer.
    public func reduce(_ reduction: Reduction) throws -> Double {
        var answer = 0.0
        try require(percell_buffer_reduce(handle, reduction.code, &answer))
        return answer
    }

    /// Reduces each row, which is its last dimension, and leaves the answers on its device.
    public func reduceRows(_ reduction: Reduction) throws -> Buffer {
        try Buffer(given { percell_buffer_reduce_rows(handle, reduction.code, &$0) })
    }

    private func array<Element>(_ fill: (UnsafeMutableBufferPointer<Element>) throws -> Void) throws -> [Element] {
        try Array(unsafeUninitializedCapacity: count) { memory, filled in
            try fill(UnsafeMutableBufferPointer(rebasing: memory[..<count]))
            filled = count
        }
    }
}
