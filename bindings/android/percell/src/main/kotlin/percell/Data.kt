package percell

import java.nio.ByteBuffer
import java.nio.FloatBuffer

/** How an array's elements are stored. */
public enum class Element(internal val bytes: Int) {
    FLOAT32(4), FLOAT64(8), INT8(1), UINT8(1), INT16(2), UINT16(2), INT32(4), UINT32(4)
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

    public constructor(values: FloatArray, vararg shape: Int) : this(Element.FLOAT32, values, shape)
    public constructor(values: DoubleArray, vararg shape: Int) : this(Element.FLOAT64, values, shape)
    public constructor(values: IntArray, vararg shape: Int) : this(Element.INT32, values, shape)
    public constructor(values: ShortArray, vararg shape: Int) : this(Element.INT16, values, shape)
    public constructor(values: ByteArray, vararg shape: Int) : this(Element.INT8, values, shape)
    public constructor(values: FloatBuffer, vararg shape: Int) : this(Element.FLOAT32, values, shape)

    /** Bytes that hold any type of element. One of several bytes needs `ByteOrder.nativeOrder()`. */
    public constructor(bytes: ByteBuffer, element: Element, vararg shape: Int) : this(element, bytes, shape)
}

/**
 * RGBA bytes, top row first, in rows that start [stride] bytes apart: an argument, or the place for
 * a result. The kernel's `image[y][x]` is `[r, g, b, a]` from 0 to 1, with row 0 at the bottom.
 */
public class Picture internal constructor(
    public val width: Int,
    public val height: Int,
    public val stride: Int,
    /** Gives the bytes for a call, which may write to them. */
    internal val memory: (written: Boolean) -> Memory,
) {
    init {
        sizes("the picture's size", intArrayOf(width, height, stride))
    }

    public constructor(rgba: ByteArray, width: Int, height: Int, stride: Int = width * 4) :
        this(width, height, stride, { Memory.of(rgba, Element.UINT8, it) })

    /** From the buffer's position to its limit, as they are at each call. */
    public constructor(rgba: ByteBuffer, width: Int, height: Int, stride: Int = width * 4) :
        this(width, height, stride, { Memory.of(rgba, Element.UINT8, it) })
}
