package percell

import java.util.concurrent.TimeUnit

/**
 * A run in progress. A device runs its tasks in order. On an adopted context they advance only while
 * its thread asks about one.
 */
public class Task internal constructor(id: Long) : AutoCloseable {
    private val handle = Handle(id)

    /** How much of the run is done, from 0 to 1. It never falls, and is 1 after a success. */
    public val progress: Double get() = Native.progress(handle)

    /** Whether [result] would return at once. */
    public val isFinished: Boolean get() = Native.awaitTask(handle, 0)

    /** Blocks until the run ends or the time is up, and says whether it has ended. */
    @Throws(InterruptedException::class)
    public fun await(timeout: Long, unit: TimeUnit): Boolean {
        val (start, limit) = System.nanoTime() to unit.toNanos(timeout).coerceAtLeast(0)
        while (true) {
            if (Thread.interrupted()) throw InterruptedException()
            val left = limit - (System.nanoTime() - start)
            if (Native.awaitTask(handle, minOf(left, BETWEEN_INTERRUPTS))) return true
            if (left <= BETWEEN_INTERRUPTS) return false
        }
    }

    /** Blocks until the run ends, and gives its result or throws its error. */
    @Throws(InterruptedException::class)
    public fun result(): Buffer {
        await(Long.MAX_VALUE, TimeUnit.NANOSECONDS)
        return Buffer(Native.result(handle))
    }

    /** Asks the run to stop soon. One that is nearly done may still give its whole result. */
    public fun cancel(): Unit = Native.cancel(handle)

    /** Cancels the run, and doesn't wait for it. */
    override fun close() {
        cancel()
        handle.close()
    }

    private companion object {
        /** In nanoseconds. Native code can't be interrupted, so it waits no longer at a time. */
        const val BETWEEN_INTERRUPTS = 20_000_000L
    }
}
