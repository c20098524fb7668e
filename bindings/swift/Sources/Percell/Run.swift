import CPercell

/// A run in progress. A device does its runs in order, in the background. Releasing the last
/// reference to one cancels it.
public final class Run: @unchecked Sendable {
    private let handle: OpaquePointer

    init(_ handle: OpaquePointer) { self.handle = handle }

    deinit { percell_task_free(handle) }

    /// How much is done, from 0 to 1. It never falls, and is 1 after a success.
    public var progress: Double {
        var progress = 0.0
        percell_task_progress(handle, &progress)
        return progress
    }

    /// Whether `wait` would return at once.
    public var isFinished: Bool {
        var finished = false
        percell_task_wait(handle, 0, &finished)
        return finished
    }

    /// Its result or its error, without blocking a thread. Cancelling the task that awaits this
    /// cancels the run.
    public var value: Buffer {
        get async throws {
            await withTaskCancellationHandler {
                await withCheckedContinuation { continuation in
                    percell_task_on_finish(handle, { Waiter.wake($0!) }, Unmanaged.passRetained(Waiter(continuation)).toOpaque())
                }
            } onCancel: {
                cancel()
            }
            return try wait()
        }
    }

    /// Blocks until it ends, and gives its result or throws its error.
    public func wait() throws -> Buffer {
        try Buffer(given { percell_task_result(handle, &$0) })
    }

    /// Asks it to stop soon. One that is nearly done may still give its whole result.
    public func cancel() { percell_task_cancel(handle) }
}

private final class Waiter {
    private let continuation: CheckedContinuation<Void, Never>

    init(_ continuation: CheckedContinuation<Void, Never>) { self.continuation = continuation }

    static func wake(_ retained: UnsafeRawPointer) {
        Unmanaged<Waiter>.fromOpaque(retained).takeRetainedValue().continuation.resume()
    }
}
