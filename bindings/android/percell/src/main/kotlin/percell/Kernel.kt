package percell

import java.nio.ByteBuffer
import java.nio.FloatBuffer

/** How to make a kernel, in [Device.kernel]. */
public class KernelSettings internal constructor() {
    /** The file name that errors show. */
    public var name: String = "kernel.js"

    /** How many loop iterations one cell may run before the call fails; by default 2^24. */
    public var loopLimit: Int? = null

    /** Makes `Math.random()` repeatable, with the same values on every backend. */
    public var seed: Long? = null

    /** Computes in JavaScript's own doubles. The CPU backends can, and `auto` goes there. */
    public var doublePrecision: Boolean = false

    /** Fails a run at an index out of bounds and the like. Only `cpu` can, and `auto` goes there. */
    public var checked: Boolean = false

    /** Allows fused multiply-add and reordered sums, which can change the last bits. */
    public var fastMath: Boolean = false

    /**
     * Converts each number that is returned, as storing into a typed array of this type would.
     * Otherwise a fraction is a float and an integer is exact.
     */
    public var resultType: ResultType? = null

    private var output: IntArray? = null
    private val constants = LinkedHashMap<String, Any>()
    private val functions = ArrayList<String>()
    private val maps = ArrayList<String>()

    /**
     * Sets the output's width, height and depth, as many as it has. Otherwise each call takes the
     * axes that the kernel uses from the arrays that it indexes by them.
     */
    public fun output(vararg size: Int) {
        output = sizes("the output size", size)
    }

    /** Sets `this.constants.name`. A number is compiled in, and an array is uploaded. */
    public fun constant(name: String, value: Any) {
        constants[name] = value
    }

    /** Adds a helper: a named function, or a file of functions and constants. */
    public fun function(source: String) {
        functions += source
    }

    /** Makes what a function returns a further result, for [Buffer.mapped]. */
    public fun map(function: String) {
        maps += function
    }

    internal fun build(device: Handle, source: String): Kernel {
        require((loopLimit ?: 0) >= 0) { "the loop limit $loopLimit is negative" }
        val id = Native.newKernel(
            device, source, name, output, constants.keys.toTypedArray(), Values(constants.values.toTypedArray()),
            functions.toTypedArray(), maps.toTypedArray(), loopLimit ?: -1, doublePrecision, checked, fastMath,
            resultType?.nativeName,
        )
        return Kernel(id).also { seed?.let(it::setSeed) }
    }
}

/**
 * A JavaScript function that is ready to run over a grid.
 *
 * An argument is a number, a boolean, a primitive array, a [FloatBuffer], an [NdArray], a [Picture],
 * a [Buffer], or null for a parameter's default. Its memory must not change during the call.
 */
public class Kernel internal constructor(id: Long) : AutoCloseable {
    private val handle = Handle(id)

    /** Why `auto` last moved a call from its GPU to the CPU, if it ever did. */
    public val fallbackReason: PercellException? get() = Native.fallbackReason(handle)

    /** Computes every cell, and leaves the result on the device. */
    public fun run(vararg arguments: Any?): Buffer = Buffer(Native.run(handle, Values(arguments)))

    /**
     * Computes every cell straight into [result], which must fit exactly and overlap no argument.
     * Floats round integers past 2^24, which [run] keeps.
     */
    public fun runInto(result: FloatArray, vararg arguments: Any?): Unit =
        Native.runInto(handle, Values(arguments, result))

    /** Likewise, from the buffer's position to its limit. */
    public fun runInto(result: FloatBuffer, vararg arguments: Any?): Unit =
        Native.runInto(handle, Values(arguments, result))

    /** Likewise, as floats in `ByteOrder.nativeOrder()`. */
    public fun runInto(result: ByteBuffer, vararg arguments: Any?): Unit =
        Native.runInto(handle, Values(arguments, NdArray(result, Element.FLOAT32)))

    /** Likewise, for a kernel that draws with `this.color`. Gaps between rows are left alone. */
    public fun drawInto(result: Picture, vararg arguments: Any?): Unit =
        Native.drawInto(handle, Values(arguments, result))

    /** Starts [run] and returns at once. Arrays and pictures are copied first. */
    public fun start(vararg arguments: Any?): Task = Task(Native.start(handle, Values(arguments)))

    /** Compiles it for such arguments, and throws what a call would be refused for. */
    public fun check(vararg arguments: Any?): Unit = Native.check(handle, Values(arguments))

    /** Changes a constant that it was made with, for the calls that start from now on. */
    public fun setConstant(name: String, value: Any): Unit = Native.setConstant(handle, name, Values(arrayOf(value)))

    /** Changes the output's size, likewise. */
    public fun setOutput(vararg size: Int): Unit = Native.setOutput(handle, sizes("the output size", size))

    /** Sets the seed, and starts `Math.random()` from its beginning. */
    public fun setSeed(seed: Long): Unit = Native.setSeed(handle, seed)

    /** A kernel that computes only a box of the output, from its first cell and its size, width first. */
    public fun region(origin: IntArray, size: IntArray): Kernel =
        Kernel(Native.region(handle, sizes("the origin", origin), sizes("the size", size)))

    /** Frees its programs and constants. Its results and tasks live on. */
    override fun close(): Unit = handle.close()
}
