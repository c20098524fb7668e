package percell

/**
 * A failure of percell's. Its [message] marks the line of the kernel and gives a way out, where it
 * can. Its [kind] is stable, and its wording is not.
 *
 * @property summary The cause in one line.
 */
public class PercellException private constructor(
    kind: String,
    public val summary: String,
    message: String,
    line: Int,
    column: Int,
) : RuntimeException(message) {
    public val kind: Kind = entryNamed<Kind>(kind) ?: Kind.INTERNAL

    /** The line in the kernel's source, from 1. */
    public val line: Int? = line.takeIf { it > 0 }

    /** The column in characters, from 1. */
    public val column: Int? = column.takeIf { it > 0 }

    /** Later versions may have more. */
    public enum class Kind {
        /** The source is not valid JavaScript. */
        SYNTAX,
        /** The source is JavaScript that a kernel can't contain, or doesn't fit its arguments. */
        KERNEL,
        /** An argument or constant is missing, extra or malformed. */
        ARGUMENT,
        /** The output size is empty or too large, or a result was read as the wrong thing. */
        OUTPUT,
        /** A cell ran more loop iterations than the limit, or than the driver allows. */
        LOOP_LIMIT,
        /** In checked mode, a cell did something for which JavaScript gives another result. */
        CHECK,
        /** The kernel or its data is larger than percell or the device can handle. */
        LIMIT,
        /** The backend is unknown, or found no device that works. */
        UNAVAILABLE,
        /** This backend can't do what was asked, though another may. */
        UNSUPPORTED,
        /** The host or the device ran out of memory. */
        OUT_OF_MEMORY,
        /** The driver rejected a program or dropped work. */
        DEVICE,
        /** The device was lost or closed, along with its buffers. Opening it again may succeed. */
        DEVICE_LOST,
        /** The run was cancelled. */
        CANCELLED,
        /** A fault in percell itself. */
        INTERNAL,
    }
}
