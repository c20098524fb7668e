import CPercell

/// What a scatter makes of the values that go to one place. It is not an enum, because later versions may have more.
public struct Combination: Hashable, Sendable {
    let code: percell_combine

    /// Their sum.
    public static let sum = Combination(code: PERCELL_COMBINE_SUM)
    /// The least; NaN if there is one.
    public static let min = Combination(code: PERCELL_COMBINE_MIN)
    /// The greatest, likewise.
    public static let max = Combination(code: PERCELL_COMBINE_MAX)
    /// The one that comes last.
    public static let last = Combination(code: PERCELL_COMBINE_LAST)
}

/// Operations on whole arrays. Each takes arrays or buffers, and leaves its result on the device.
extension Device {
    /// Reduces an array to one number. With `byComponent`, each index of its last dimension gets one.
    public func reduce(_ values: some ArgumentConvertible, _ reduction: Reduction, byComponent: Bool = false) throws -> Buffer {
        try apply([values]) { percell_device_reduce(handle, $0, reduction.code, options(byComponent: byComponent), &$1) }
    }

    /// Reduces each row, likewise.
    public func reduceRows(_ values: some ArgumentConvertible, _ reduction: Reduction, byComponent: Bool = false) throws -> Buffer {
        try apply([values]) { percell_device_reduce_rows(handle, $0, reduction.code, options(byComponent: byComponent), &$1) }
    }

    /// The running sums along each row. With `exclusive`, each element is left out of its own.
    public func scan(_ values: some ArgumentConvertible, exclusive: Bool = false, byComponent: Bool = false) throws -> Buffer {
        try apply([values]) { percell_device_scan(handle, $0, options(exclusive: exclusive, byComponent: byComponent), &$1) }
    }

    /// Sorts each row: ascending, with -0 before 0 and NaN last, or else the reverse.
    public func sort(_ keys: some ArgumentConvertible, descending: Bool = false) throws -> Buffer {
        try apply([keys]) { percell_device_sort(handle, $0, options(descending: descending), &$1) }
    }

    /// The indices that would sort each row. Equal keys keep their order.
    public func argsort(_ keys: some ArgumentConvertible, descending: Bool = false) throws -> Buffer {
        try apply([keys]) { percell_device_argsort(handle, $0, options(descending: descending), &$1) }
    }

    /// The values whose mask is neither 0 nor NaN, in order. There may be none.
    public func filter(_ values: some ArgumentConvertible, mask: some ArgumentConvertible) throws -> Buffer {
        try apply([values, mask]) { percell_device_filter(handle, $0, $0 + 1, &$1) }
    }

    /// How often each index below `bins` occurs. Any other is dropped.
    public func histogram(_ indices: some ArgumentConvertible, bins: Int) throws -> Buffer {
        try apply([indices], size: bins) { percell_device_histogram(handle, $0, bins, &$1) }
    }

    /// Combines the values of each index below `size`. A place that gets none holds 0.
    public func scatter(
        _ indices: some ArgumentConvertible, _ values: some ArgumentConvertible, size: Int, combine: Combination = .sum
    ) throws -> Buffer {
        try apply([indices, values], size: size) { percell_device_scatter(handle, $0, $0 + 1, size, combine.code, &$1) }
    }

    private func apply(
        _ operands: [any ArgumentConvertible], size: Int = 0,
        _ call: (UnsafePointer<percell_value>, inout OpaquePointer?) -> percell_status
    ) throws -> Buffer {
        if size < 0 { throw PercellError(misuse: "the size \(size) is negative") }
        var result: OpaquePointer?
        try lending(operands) { values in values.withUnsafeBufferPointer { call($0.baseAddress!, &result) } }
        return try Buffer(result!)
    }
}

private func options(exclusive: Bool = false, descending: Bool = false, byComponent: Bool = false) -> UInt32 {
    var bits: UInt32 = 0
    if exclusive { bits |= UInt32(PERCELL_EXCLUSIVE) }
    if descending { bits |= UInt32(PERCELL_DESCENDING) }
    if byComponent { bits |= UInt32(PERCELL_BY_COMPONENT) }
    return bits
}
