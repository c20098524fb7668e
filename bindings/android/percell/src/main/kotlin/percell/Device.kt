package percell

/**
 * An open backend. It, and all that is made from it, may be used from any thread.
 *
 * Using a closed object throws [IllegalStateException], a value that can't be passed at all throws
 * [IllegalArgumentException], and every other failure is a [PercellException].
 */
public open class Device internal constructor(id: Long) : AutoCloseable {
    internal val handle = Handle(id)

    /** What this device is, and what was decided when it opened. */
    public val report: Report = Report(Native.report(handle))

    /** Parses a function, or a file that holds one. The first call of each kind compiles it. */
    @JvmOverloads
    public fun kernel(source: String, configure: KernelSettings.() -> Unit = {}): Kernel =
        KernelSettings().apply(configure).build(handle, source)

    /** Shares a named function, or a file of functions and constants, with later kernels. */
    public fun addFunction(source: String): Unit = Native.addFunction(handle, source)

    /** Lets later kernels call [name], a function that [glsl] defines, on OpenGL ES. */
    public fun addNativeFunction(name: String, glsl: String): Unit = Native.addNative(handle, name, glsl)

    /** Adds GLSL for the native functions to share. */
    public fun addNativeSource(glsl: String): Unit = Native.addNative(handle, null, glsl)

    /** Copies an array, a [Picture] or another device's [Buffer] here, so that calls needn't. */
    public fun upload(value: Any): Buffer = Buffer(Native.upload(handle, Values(arrayOf(value))))

    /** Reduces an array or a [Buffer] to one number. With [byComponent], each index of its last dimension gets one. */
    @JvmOverloads
    public fun reduce(values: Any, reduction: Reduction, byComponent: Boolean = false): Buffer =
        Operation.REDUCE.on(handle, values, how = reduction.code, byComponent = byComponent)

    /** Reduces each row, likewise. */
    @JvmOverloads
    public fun reduceRows(values: Any, reduction: Reduction, byComponent: Boolean = false): Buffer =
        Operation.REDUCE_ROWS.on(handle, values, how = reduction.code, byComponent = byComponent)

    /** The running sums along each row. With [exclusive], each element is left out of its own. */
    @JvmOverloads
    public fun scan(values: Any, exclusive: Boolean = false, byComponent: Boolean = false): Buffer =
        Operation.SCAN.on(handle, values, exclusive = exclusive, byComponent = byComponent)

    /** Sorts each row: ascending, with -0 before 0 and NaN last, or else the reverse. */
    @JvmOverloads
    public fun sort(keys: Any, descending: Boolean = false): Buffer = Operation.SORT.on(handle, keys, descending = descending)

    /** The indices that would sort each row. Equal keys keep their order. */
    @JvmOverloads
    public fun argsort(keys: Any, descending: Boolean = false): Buffer = Operation.ARGSORT.on(handle, keys, descending = descending)

    /** The values whose mask is neither 0 nor NaN, in order. There may be none. */
    public fun filter(values: Any, mask: Any): Buffer = Operation.FILTER.on(handle, values, mask)

    /** How often each index below [bins] occurs. Any other is dropped. */
    public fun histogram(indices: Any, bins: Int): Buffer = Operation.HISTOGRAM.on(handle, indices, size = bins)

    /** Combines the values of each index below [size]. A place that gets none holds 0. */
    @JvmOverloads
    public fun scatter(indices: Any, values: Any, size: Int, combine: Combine = Combine.SUM): Buffer =
        Operation.SCATTER.on(handle, indices, values, how = combine.code, size = size)

    /** Makes every further use of its kernels and buffers an error. Each must still be closed. */
    final override fun close() {
        Native.closeDevice(handle)
        handle.close()
    }

    /** Opens devices. */
    public companion object {
        /** The names of the backends in this build. One may still fail to open. */
        @JvmStatic
        public val backends: List<String> get() = Native.backends().asList()

        /**
         * Opens one of [backends], which then runs each kernel or fails. `auto` is a real GPU that
         * passes its self-test, or else the CPU, and moves to the CPU when its GPU refuses a call.
         */
        @JvmStatic
        @JvmOverloads
        public fun open(backend: String = "auto"): Device = Device(Native.open(backend))
    }
}

/** What a device is. */
public class Report internal constructor(fields: Array<String>) {
    /** The backend's name, such as `gles3`. */
    public val backend: String = fields[0]

    /** The processor or driver, in its own words. */
    public val device: String = fields[1]

    /** What does the work. */
    public val kind: Kind = listOf(Kind.CPU, Kind.SOFTWARE_GPU).named(fields[2]) ?: Kind.GPU

    /** Findings and choices, for people to read. */
    public val details: Map<String, String> = fields.drop(3).chunked(2).associate { it[0] to it[1] }

    override fun toString(): String = "$backend on $device $details"

    /** What does a device's work. Later versions may have more. */
    public class Kind private constructor(private val name: String) {
        override fun toString(): String = name

        /** The kinds. */
        public companion object {
            /** The processor. */
            @JvmField public val CPU: Kind = Kind("CPU")

            /** A real GPU. */
            @JvmField public val GPU: Kind = Kind("GPU")

            /** A GPU driver that runs on the processor. */
            @JvmField public val SOFTWARE_GPU: Kind = Kind("SOFTWARE_GPU")
        }
    }
}
