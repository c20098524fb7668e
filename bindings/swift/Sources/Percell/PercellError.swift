import CPercell
import Foundation

/// A failure. Its `kind` is stable, and its wording is not.
public struct PercellError: LocalizedError, CustomStringConvertible, Sendable {
    /// What went wrong. It is not an enum, because later versions may have more.
    public struct Kind: Hashable, Sendable {
        let status: percell_status

        /// The source is not valid JavaScript.
        public static let syntax = Kind(status: PERCELL_ERROR_SYNTAX)
        /// The source is JavaScript that a kernel can't contain, or doesn't fit its arguments.
        public static let kernel = Kind(status: PERCELL_ERROR_KERNEL)
        /// An argument or constant is missing, extra or malformed.
        public static let argument = Kind(status: PERCELL_ERROR_ARGUMENT)
        /// The output size is empty or too large, or a result was read as the wrong thing.
        public static let output = Kind(status: PERCELL_ERROR_OUTPUT)
        /// A cell ran more loop iterations than the limit, or than the driver allows.
        public static let loopLimit = Kind(status: PERCELL_ERROR_LOOP_LIMIT)
        /// In checked mode, a cell did something for which JavaScript gives another result.
        public static let check = Kind(status: PERCELL_ERROR_CHECK)
        /// The kernel or its data is larger than percell or the device can handle.
        public static let limit = Kind(status: PERCELL_ERROR_LIMIT)
        /// The backend is unknown, is not in this build, or found no device that works.
        public static let unavailable = Kind(status: PERCELL_ERROR_UNAVAILABLE)
        /// This backend can't do what was asked, though another may.
        public static let unsupported = Kind(status: PERCELL_ERROR_UNSUPPORTED)
        /// The host or the device ran out of memory.
        public static let outOfMemory = Kind(status: PERCELL_ERROR_OUT_OF_MEMORY)
        /// The driver rejected a program or dropped work.
        public static let device = Kind(status: PERCELL_ERROR_DEVICE)
        /// The device was lost, along with its buffers. Opening it again may succeed.
        public static let deviceLost = Kind(status: PERCELL_ERROR_DEVICE_LOST)
        /// The run was cancelled.
        public static let cancelled = Kind(status: PERCELL_ERROR_CANCELLED)
        /// A fault in percell itself.
        public static let `internal` = Kind(status: PERCELL_ERROR_INTERNAL)
    }

    /// What went wrong.
    public let kind: Kind
    /// The cause in one line.
    public let message: String
    /// The cause, with the marked line of the kernel and a way out where it has them.
    public let description: String
    /// The line in the kernel's source, from 1.
    public let line: Int?
    /// The column in characters, from 1.
    public let column: Int?

    /// The `message`, which `localizedDescription` then gives.
    public var errorDescription: String? { message }

    init(_ error: percell_error) {
        kind = Kind(status: error.status)
        message = String(cString: error.message)
        description = String(cString: error.text)
        line = error.line > 0 ? error.line : nil
        column = error.column > 0 ? error.column : nil
    }

    init(misuse: String) {
        (kind, message, description, line, column) = (.argument, misuse, "error: \(misuse)", nil, nil)
    }
}

func require(_ status: percell_status) throws {
    if status != PERCELL_OK { throw PercellError(percell_last_error().pointee) }
}

/// The pointer that a call gives.
func given<Pointer>(_ call: (inout Pointer?) throws -> percell_status) throws -> Pointer {
    var pointer: Pointer?
    try require(call(&pointer))
    return pointer!
}

/// C would take a negative number for a huge one.
func sizes(_ sizes: [Int], of what: String) throws -> [Int] {
    if sizes.contains(where: { $0 < 0 }) { throw PercellError(misuse: "\(what) \(sizes) is negative") }
    return sizes
}

/// C would stop reading at a zero.
func whole(_ text: String) throws -> String {
    if text.utf8.contains(0) { throw PercellError(misuse: "a string has the character U+0000") }
    return text
}
