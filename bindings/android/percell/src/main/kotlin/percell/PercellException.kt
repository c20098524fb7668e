package percell

/**
 * A failure of percell's. Its [message] marks the line of the kernel and gives a way out, where it
 * can. Its [kind] is stable, and its wording is not.
 *
 * @property summary The cause in one line.
 */
public class PercellException private constructor(
    private val kindName: String,
    public val summary: String,
    message: String,
    line: Int,
    column: Int,
) : RuntimeException(message) {
    /** What went wrong. */
    public val kind: Kind get() = Kind.all.named(kindName) ?: Kind.INTERNAL

    /** The line in the kernel's source, from 1. */
    public val line: Int? = line.takeIf { it > 0 }

    /** The column in characters, from 1. */
    public val column: Int? = column.takeIf { it > 0 }

    /** What went wrong. It is not an enum, because later versions may have more. */
    public class Kind private constructor(private val name: String) {
        override fun toString(): String = name

        /** The kinds. */
        public companion object {
            /** The source is not valid JavaScript. */
            @JvmField public val SYNTAX: Kind = Kind("SYNTAX")

            /** The source is JavaScript that a kernel can't contain, or doesn't fit its arguments. */
            @JvmField public val KERNEL: Kind = Kind("KERNEL")

            /** An argument or constant is missing, extra or malformed. */
            @JvmField public val ARGUMENT: Kind = Kind("ARGUMENT")

            /** The output size is empty or too large, or a result was read as the wrong thing. */
            @JvmField public val OUTPUT: Kind = Kind("OUTPUT")

            /** A cell ran more loop iterations than the limit, or than the driver allows. */
            @JvmField public val LOOP_LIMIT: Kind = Kind("LOOP_LIMIT")

            /** In checked mode, a cell did something for which JavaScript gives another result. */
            @JvmField public val CHECK: Kind = Kind("CHECK")

            /** The kernel or its data is larger than percell or the device can handle. */
            @JvmField public val LIMIT: Kind = Kind("LIMIT")

            /** The backend is unknown, or found no device that works. */
            @JvmField public val UNAVAILABLE: Kind = Kind("UNAVAILABLE")

            /** This backend can't do what was asked, though another may. */
            @JvmField public val UNSUPPORTED: Kind = Kind("UNSUPPORTED")

            /** The host or the device ran out of memory. */
            @JvmField public val OUT_OF_MEMORY: Kind = Kind("OUT_OF_MEMORY")

            /** The driver rejected a program or dropped work. */
            @JvmField public val DEVICE: Kind = Kind("DEVICE")

            /** The device was lost or closed, along with its buffers. Opening it again may succeed. */
            @JvmField public val DEVICE_LOST: Kind = Kind("DEVICE_LOST")

            /** The run was cancelled. */
            @JvmField public val CANCELLED: Kind = Kind("CANCELLED")

            /** A fault in percell itself. */
            @JvmField public val INTERNAL: Kind = Kind("INTERNAL")

            internal val all = listOf(
                SYNTAX, KERNEL, ARGUMENT, OUTPUT, LOOP_LIMIT, CHECK, LIMIT, UNAVAILABLE, UNSUPPORTED, OUT_OF_MEMORY,
                DEVICE, DEVICE_LOST, CANCELLED, INTERNAL,
            )
        }
    }
}
