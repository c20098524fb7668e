import CPercell

/// The type of a result's numbers: that of one of JavaScript's typed arrays. It is not an enum,
/// because later versions may have more.
public struct ResultType: Hashable, Sendable {
    let code: percell_element

    /// `Int8Array`'s. Like the other integers, it drops a fraction and wraps.
    public static let int8 = ResultType(code: PERCELL_INT8)
    /// `Uint8Array`'s.
    public static let uint8 = ResultType(code: PERCELL_UINT8)
    /// `Uint8ClampedArray`'s, which rounds to the nearest byte.
    public static let uint8Clamped = ResultType(code: PERCELL_UINT8_CLAMPED)
    /// `Int16Array`'s.
    public static let int16 = ResultType(code: PERCELL_INT16)
    /// `Uint16Array`'s.
    public static let uint16 = ResultType(code: PERCELL_UINT16)
    /// `Int32Array`'s.
    public static let int32 = ResultType(code: PERCELL_INT32)
    /// `Uint32Array`'s.
    public static let uint32 = ResultType(code: PERCELL_UINT32)
    /// `Float32Array`'s.
    public static let float32 = ResultType(code: PERCELL_FLOAT32)
    /// `Float64Array`'s.
    public static let float64 = ResultType(code: PERCELL_FLOAT64)
}
