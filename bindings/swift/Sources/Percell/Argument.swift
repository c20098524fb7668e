import CPercell

/// What a kernel can take: a number, a `Bool`, an array or buffer pointer of `Scalar`s, an
/// `NDArray`, a `Picture`, a `Buffer`, or `KernelArgument.omitted`. Only 64-bit integers are copied on
/// the way.
public protocol ArgumentConvertible {
    /// What the kernel is given.
    var kernelArgument: KernelArgument { get }
}

/// One argument or constant. To pass a type of your own, give the `kernelArgument` of one of ours.
public struct KernelArgument: ArgumentConvertible {
    enum Form {
        case plain(percell_value)
        /// Calls its function with a value that is good until that returns.
        case borrowed(((percell_value) throws -> Void) throws -> Void)
    }

    let form: Form

    public var kernelArgument: KernelArgument { self }

    /// Leaves a parameter to its default, as `undefined` does in JavaScript.
    public static var omitted: KernelArgument { plain(percell_value_of(PERCELL_VALUE_OMITTED)) }

    static func plain(_ value: percell_value) -> KernelArgument { KernelArgument(form: .plain(value)) }

    static func borrowed(_ borrow: @escaping ((percell_value) throws -> Void) throws -> Void) -> KernelArgument {
        KernelArgument(form: .borrowed(borrow))
    }
}

/// Calls `body` with all the arguments lent at once.
func lending(_ arguments: [any ArgumentConvertible], _ body: ([percell_value]) throws -> percell_status) throws {
    var values = [percell_value](repeating: percell_value(), count: arguments.count)
    // Only what borrows memory needs a frame of its own, so a thousand constants need no deep stack.
    func lend(from start: Int) throws {
        for index in start..<arguments.count {
            switch arguments[index].kernelArgument.form {
            case .plain(let value):
                values[index] = value
            case .borrowed(let borrow):
                return try borrow { value in
                    values[index] = value
                    try lend(from: index + 1)
                }
            }
        }
        try require(body(values))
    }
    try lend(from: 0)
}

/// A number that an array can hold: `Float`, `Double`, or an integer of up to 64 bits. A call
/// refuses an integer beyond 2^53. Don't make another type conform.
public protocol Scalar: ArgumentConvertible {
    /// How it is stored. This is for the package's own use.
    static var _elementCode: Int32 { get }
}

extension Scalar where Self: BinaryInteger {
    public var kernelArgument: KernelArgument {
        if let small = Int32(exactly: self) { return Double(small).kernelArgument }
        // The library takes a 64-bit integer of rank 0 as a number, and refuses one that is too large.
        if let signed = Int64(exactly: self) { return NDArray([signed], shape: []).kernelArgument }
        return NDArray([UInt64(self)], shape: []).kernelArgument
    }
}

extension Double: Scalar {
    public static var _elementCode: Int32 { PERCELL_FLOAT64 }
    public var kernelArgument: KernelArgument { .plain(percell_number(self)) }
}

extension Float: Scalar {
    public static var _elementCode: Int32 { PERCELL_FLOAT32 }
    public var kernelArgument: KernelArgument { Double(self).kernelArgument }
}

extension Int8: Scalar { public static var _elementCode: Int32 { PERCELL_INT8 } }
extension UInt8: Scalar { public static var _elementCode: Int32 { PERCELL_UINT8 } }
extension Int16: Scalar { public static var _elementCode: Int32 { PERCELL_INT16 } }
extension UInt16: Scalar { public static var _elementCode: Int32 { PERCELL_UINT16 } }
extension Int32: Scalar { public static var _elementCode: Int32 { PERCELL_INT32 } }
extension UInt32: Scalar { public static var _elementCode: Int32 { PERCELL_UINT32 } }
extension Int64: Scalar { public static var _elementCode: Int32 { PERCELL_INT64 } }
extension UInt64: Scalar { public static var _elementCode: Int32 { PERCELL_UINT64 } }
extension Int: Scalar { public static var _elementCode: Int32 { bitWidth == 64 ? PERCELL_INT64 : PERCELL_INT32 } }
extension UInt: Scalar { public static var _elementCode: Int32 { bitWidth == 64 ? PERCELL_UINT64 : PERCELL_UINT32 } }

extension Bool: ArgumentConvertible {
    public var kernelArgument: KernelArgument { .plain(percell_boolean(self)) }
}

extension Array: ArgumentConvertible where Element: Scalar {
    public var kernelArgument: KernelArgument { NDArray(self, shape: [count]).kernelArgument }
}

extension UnsafeBufferPointer: ArgumentConvertible where Element: Scalar {
    public var kernelArgument: KernelArgument { NDArray(self, shape: [count]).kernelArgument }
}

extension UnsafeMutableBufferPointer: ArgumentConvertible where Element: Scalar {
    public var kernelArgument: KernelArgument { NDArray(self, shape: [count]).kernelArgument }
}

/// Flat elements, seen as an array of some shape.
public struct NDArray: ArgumentConvertible {
    public let kernelArgument: KernelArgument

    /// The shape is outermost first: with `[height, width]`, the kernel's `a[y][x]` is element
    /// `y * width + x`.
    public init<Element: Scalar>(_ values: some Collection<Element>, shape: [Int]) {
        kernelArgument = .borrowed { use in
            let shape = try sizes(shape, of: "the shape")
            try withBytes(of: values) {
                try use(percell_array(Element._elementCode, $0.baseAddress, $0.count, shape, shape.count))
            }
        }
    }
}

/// RGBA bytes, top row first. The kernel's `image[y][x]` is `[r, g, b, a]` from 0 to 1, with row 0
/// at the bottom.
public struct Picture: ArgumentConvertible {
    public let kernelArgument: KernelArgument

    /// By default the rows have no gaps between them.
    public init(_ rgba: some Collection<UInt8>, width: Int, height: Int, bytesPerRow: Int? = nil) {
        kernelArgument = .borrowed { use in
            let stride = try rowStride(width, height, bytesPerRow)
            try withBytes(of: rgba) { try use(percell_picture($0.baseAddress, $0.count, width, height, stride)) }
        }
    }
}

/// Your memory, to receive a picture as RGBA bytes, top row first. Gaps between rows are left alone.
public struct MutablePicture {
    let rgba: UnsafeMutableRawBufferPointer
    let width: Int, height: Int, bytesPerRow: Int?

    /// By default the rows have no gaps between them.
    public init(_ rgba: UnsafeMutableRawBufferPointer, width: Int, height: Int, bytesPerRow: Int? = nil) {
        (self.rgba, self.width, self.height, self.bytesPerRow) = (rgba, width, height, bytesPerRow)
    }

    func described() throws -> percell_canvas {
        percell_canvas_of(rgba.baseAddress, rgba.count, width, height, try rowStride(width, height, bytesPerRow))
    }
}

private func rowStride(_ width: Int, _ height: Int, _ bytesPerRow: Int?) throws -> Int {
    _ = try sizes([width, height, bytesPerRow ?? 0], of: "the picture's size")
    return bytesPerRow ?? min(width, .max / 4) * 4
}

/// A collection's own memory, or a copy if it has none in one piece.
private func withBytes<Element>(of values: some Collection<Element>, _ body: (UnsafeRawBufferPointer) throws -> Void) rethrows {
    if try values.withContiguousStorageIfAvailable({ try body(UnsafeRawBufferPointer($0)) }) == nil {
        try Array(values).withUnsafeBytes(body)
    }
}
