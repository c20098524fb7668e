package percell

import java.nio.ByteBuffer
import java.nio.FloatBuffer

/** A way to make one number of many. Later versions may have more. */
public class Reduction private constructor(private val name: String, internal val code: Int) {
    override fun toString(): String = name

    /** The reductions. */
    public companion object {
        /** The sum, added pairwise in an order that depends only on the shape. */
        @JvmField public val SUM: Reduction = Reduction("SUM", 0)

        /** The least; NaN if there is one. */
        @JvmField public val MIN: Reduction = Reduction("MIN", 1)

        /** The greatest, likewise. */
        @JvmField public val MAX: Reduction = Reduction("MAX", 2)

        /** The index of the first element that is the least, or of the first NaN. */
        @JvmField public val ARG_MIN: Reduction = Reduction("ARG_MIN", 3)

        /** The index of the first element that is the greatest, or of the first NaN. */
        @JvmField public val ARG_MAX: Reduction = Reduction("ARG_MAX", 4)

        /** The sum over the count. */
        @JvmField public val MEAN: Reduction = Reduction("MEAN", 5)
    }
}

/**
 * A result or an upload, on its device, which any kernel can take. Its contents never change. A
 * fault on a GPU may surface only when it is read.
 *
 * Close it: the garbage collector doesn't know how much memory it holds.
 */
public class Buffer internal constructor(id: Long) : AutoCloseable {
    internal val handle = Handle(id)
    private val description by lazy { Native.describe(handle) }

    /** Its depth, height, width and components, as far as it has them. */
    public val shape: List<Int> get() = description.drop(1)

    /** How many numbers it has, or bytes if it is a picture. */
    public val size: Int get() = shape.fold(1, Math::multiplyExact)

    /** Whether it was drawn with `this.color`, or uploaded as a [Picture]. */
    public val isPicture: Boolean get() = description[0] == 1

    /** A type that holds each of its numbers: the [chosen one][KernelSettings.resultType], or what it was computed or uploaded as. */
    public val resultType: ResultType get() = ResultType.of(Native.resultType(handle, exact = false))

    /**
     * The type in which to hand a result on: the chosen one, `FLOAT64` in double precision, and
     * otherwise `FLOAT32` unless that would round one of its numbers. It may have to read them.
     */
    public fun exactType(): ResultType = ResultType.of(Native.resultType(handle, exact = true))

    /** Waits until it is computed, and throws any fault, without reading it back. */
    public fun await(): Unit = Native.awaitBuffer(handle)

    /**
     * Its numbers, with the last length of its [shape] varying fastest. Floats round doubles, and
     * integers past 2^24. [readInto] needs no new array.
     */
    public fun toFloatArray(): FloatArray = FloatArray(size).also(::readInto)

    /** Likewise, with nothing rounded. */
    public fun toDoubleArray(): DoubleArray = DoubleArray(size).also(::readInto)

    /** Likewise, as `Double.toLong` converts, which keeps every integer that a kernel can give. */
    public fun toLongArray(): LongArray = toDoubleArray().let { doubles -> LongArray(doubles.size) { doubles[it].toLong() } }

    /** Likewise, as an `Int32Array` converts: it drops a fraction and wraps, so a `UINT32` keeps its bits. */
    public fun toIntArray(): IntArray = IntArray(size).also(::readInto)

    /** Likewise, as an `Int8Array` converts. */
    public fun toByteArray(): ByteArray = ByteArray(size).also(::readInto)

    /** Copies its numbers to [result], which must fit exactly. */
    public fun readInto(result: FloatArray): Unit = readNumbers(result)

    /** Likewise, with nothing rounded. */
    public fun readInto(result: DoubleArray): Unit = readNumbers(result)

    /** Likewise, as [toIntArray] converts. */
    public fun readInto(result: IntArray): Unit = readNumbers(result)

    /** Likewise, as [toByteArray] converts. */
    public fun readInto(result: ByteArray): Unit = readNumbers(result)

    /** Likewise, from the buffer's position to its limit. */
    public fun readInto(result: FloatBuffer): Unit = readNumbers(result)

    /** Likewise, as floats in `ByteOrder.nativeOrder()`. */
    public fun readInto(result: ByteBuffer): Unit = readInto(result, Element.FLOAT32)

    /** Likewise, as storing into a typed array of [element] converts. */
    public fun readInto(result: ByteBuffer, element: Element): Unit = readNumbers(NdArray(result, element))

    /** Copies its picture to one of the same size. */
    public fun readInto(result: Picture): Unit = Native.readPicture(handle, only(result))

    /** What a [mapped][KernelSettings.map] function returned, in the call whose result this is. */
    public fun mapped(function: String): Buffer = Buffer(Native.mapped(handle, function))

    /** Reduces all its elements on its device, and reads back only the answer. */
    public fun reduce(reduction: Reduction): Double = Native.reduce(handle, reduction.code)

    /** Reduces each row, which is its last dimension, and leaves the answers on its device. */
    public fun reduceRows(reduction: Reduction): Buffer = Buffer(Native.reduceRows(handle, reduction.code))

    /** Frees its memory, once no run needs it. */
    override fun close(): Unit = handle.close()

    private fun readNumbers(result: Any) = Native.readNumbers(handle, only(result))

    private fun only(result: Any) = Values(emptyArray(), result)
}
