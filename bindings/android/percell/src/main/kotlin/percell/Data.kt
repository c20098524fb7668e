package percell

import java.nio.ByteBuffer
import java.nio.FloatBuffer

/** How an array's elements are stored. Later versions may have more. */
public class Element private constructor(private val name: String, internal val code: Int, internal val bytes: Int) {
    override fun toString(): String = name

    /** The types of element. */
    public companion object {
        /** A `Float`. */
        @JvmField public val FLOAT32: Element = Element("FLOAT32", 0, 4)

        /** A `Double`. */
        @JvmField public val FLOAT64: Element = Element("FLOAT64", 1, 8)

        /** A `Byte`. */
        @JvmField public val INT8: Element = Element("INT8", 2, 1)

        /** A `UByte`. */
        @JvmField public val UINT8: Element = Element("UINT8", 3, 1)

        /** A `Short`. */
        @JvmField public val INT16: Element = Element("INT16", 4, 2)

        /** A `UShort`. */
        @JvmField public val UINT16: Element = Element("UINT16", 5, 2)

        /** An `Int`. */
        @JvmField public val INT32: Element = Element("INT32", 6, 4)

        /** A `UInt`. */
        @JvmField public val UINT32: Element = Element("UINT32", 7, 4)
    }
}

/**
 * Flat elements, seen as an array of some shape, without a copy.
 *
 * The shape is outermost first: with `height, width`, the kernel's `a[y][x]` is element
 * `y * width + x`. With none, it is one row. An NIO buffer counts from its position to its limit as
 * they are at each call, and neither is moved.
 */
public class NdArray private constructor(
    internal val element: Element,
    internal val data: Any,
    shape: IntArray,
) {
    internal val shape = sizes("the shape", shape)

    init {
        require(shape.size <= 4) { "the shape ${shape.asList()} has more than 4 lengths" }
    }

    /** Floats. */
    public constructor(values: FloatArray, vararg shape: Int) : this(Element.FLOAT32, values, shape)

    /** Doubles. */
    public constructor(values: DoubleArray, vararg shape: Int) : this(Element.FLOAT64, values, shape)

    /** Integers of at most 2^53 either way, which each call copies. */
    public constructor(values: LongArray, vararg shape: Int) : this(Element.FLOAT64, values, shape)

    /** Signed integers of 32 bits. */
    public constructor(values: IntArray, vararg shape: Int) : this(Element.INT32, values, shape)

    /** Signed integers of 16 bits. */
    public constructor(values: ShortArray, vararg shape: Int) : this(Element.INT16, values, shape)

    /** Signed bytes. For unsigned ones, wrap them in a [ByteBuffer] and give [Element.UINT8]. */
    public constructor(values: ByteArray, vararg shape: Int) : this(Element.INT8, values, shape)

    /** Floats, in `ByteOrder.nativeOrder()`. */
    public constructor(values: FloatBuffer, vararg shape: Int) : this(Element.FLOAT32, values, shape)

    /** Bytes that hold any type of element. One of several bytes needs `ByteOrder.nativeOrder()`. */
    public constructor(bytes: ByteBuffer, element: Element, vararg shape: Int) : this(element, bytes, shape)
}

/**
 * RGBA bytes, top row first, in rows that start [stride] bytes apart: an argument, or the place for
 * a result. The kernel's `image[y][x]` is `[r, g, b, a]` from 0 to 1, with row 0 at the bottom.
 */
public class Picture internal constructor(
    /** Its width in pixels. */
    public val width: Int,
    /** Its height in pixels. */
    public val height: Int,
    /** The bytes from the start of one row to the start of the next. */
    public val stride: Int,
    /** Gives the bytes for a call, which may write to them. */
    internal val memory: (written: Boolean) -> Memory,
) {
    init {
        sizes("the picture's size", intArrayOf(width, height, stride))
    }

    /** The array itself, without a copy. */
    @JvmOverloads
    public constructor(rgba: ByteArray, width: Int, height: Int, stride: Int = width * 4) :
        this(width, height, stride, { Memory.of(rgba, Element.UINT8, it) })

    /** From the buffer's position to its limit, as they are at each call. */
    @JvmOverloads
    public constructor(rgba: ByteBuffer, width: Int, height: Int, stride: Int = width * 4) :
        this(width, height, stride, { Memory.of(rgba, Element.UINT8, it) })
}
