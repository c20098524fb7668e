package percell

import java.math.BigInteger
import java.nio.ByteBuffer
import java.nio.ByteOrder
import java.nio.FloatBuffer

/** [length] bytes of [source], from [start]. The native code relies on their being there. */
internal class Memory(val source: Any, val place: Long, val start: Long, val length: Long) {
    companion object {
        const val HEAP = 0L
        const val DIRECT = 1L
        const val BITMAP = 2L

        fun of(data: Any, element: Element, written: Boolean): Memory = when (data) {
            is FloatArray -> Memory(data, HEAP, 0, data.size * 4L)
            is DoubleArray -> Memory(data, HEAP, 0, data.size * 8L)
            is LongArray -> Memory(data, HEAP, 0, data.size * 8L)
            is IntArray -> Memory(data, HEAP, 0, data.size * 4L)
            is ShortArray -> Memory(data, HEAP, 0, data.size * 2L)
            is ByteArray -> Memory(data, HEAP, 0, data.size.toLong())
            is FloatBuffer -> of(data, 4, data.order(), written)
            else -> of(data as ByteBuffer, 1, data.order().takeIf { element.bytes > 1 }, written)
        }

        private fun of(buffer: java.nio.Buffer, unit: Long, order: ByteOrder?, written: Boolean): Memory {
            require(order == null || order == ByteOrder.nativeOrder()) {
                "the buffer is $order: set `order(ByteOrder.nativeOrder())` before filling it"
            }
            require(!(written && buffer.isReadOnly)) { "the buffer is read-only, so it can't receive a result" }
            // Read once, so that the two stay within the buffer whatever another thread does.
            val position = buffer.position()
            val length = maxOf(buffer.limit() - position, 0) * unit
            if (buffer.isDirect) return Memory(buffer, DIRECT, position * unit, length)
            require(buffer.hasArray()) {
                "the buffer is neither direct nor backed by an array that can be reached: use `allocateDirect`, or an array"
            }
            return Memory(buffer.array(), HEAP, (buffer.arrayOffset() + position) * unit, length)
        }
    }
}

/**
 * A call's arguments, and then any memory for its result, as src/values.rs reads them. Each has a
 * source, and a record of its kind, a detail, its [Memory], its rank and its shape.
 */
internal class Values(arguments: Array<out Any?>, result: Any? = null) {
    @JvmField val sources = arrayOfNulls<Any>(arguments.size + if (result == null) 0 else 1)
    @JvmField val records = LongArray(sources.size * FIELDS)

    init {
        arguments.forEachIndexed { index, it -> put(index, it, written = false) }
        if (result != null) put(arguments.size, result, written = true)
    }

    private fun put(index: Int, value: Any?, written: Boolean) {
        when (value) {
            null -> Unit
            is Long -> record(index, null, INTEGER, value shr 63, value)
            is BigInteger -> value.coerceIn(-MAX_SENT, MAX_SENT).let { record(index, null, INTEGER, it.shiftRight(64).toLong(), it.toLong()) }
            is Number -> record(index, null, NUMBER, value.toDouble().toRawBits())
            is Boolean -> record(index, null, BOOLEAN, if (value) 1 else 0)
            is Buffer -> record(index, value.handle, BUFFER)
            is Picture -> view(index, PICTURE, value.stride, value.memory(written), intArrayOf(value.height, value.width))
            is NdArray -> {
                val memory = Memory.of(value.data, value.element, written)
                val row = intArrayOf((memory.length / value.element.bytes).toInt())
                val kind = if (value.data is LongArray) LONGS else ARRAY
                view(index, kind, value.element.code, memory, if (value.shape.isEmpty()) row else value.shape)
            }
            else -> put(index, flat(index, value), written)
        }
    }

    private fun flat(index: Int, value: Any): NdArray = when (value) {
        is FloatArray -> NdArray(value)
        is DoubleArray -> NdArray(value)
        is LongArray -> NdArray(value)
        is IntArray -> NdArray(value)
        is ShortArray -> NdArray(value)
        is ByteArray -> NdArray(value)
        is FloatBuffer -> NdArray(value)
        else -> throw IllegalArgumentException(
            "value $index is a ${value.javaClass.name}, which a kernel can't take: " +
                "wrap a ByteBuffer or flat rows in an NdArray, and pass a Bitmap with asPicture()",
        )
    }

    private fun view(index: Int, kind: Long, detail: Int, memory: Memory, shape: IntArray) {
        val lengths = LongArray(shape.size) { shape[it].toLong() }
        with(memory) { record(index, source, kind, detail.toLong(), place, start, length, shape.size.toLong(), *lengths) }
    }

    private fun record(index: Int, source: Any?, vararg fields: Long) {
        sources[index] = source
        fields.copyInto(records, index * FIELDS)
    }

    private companion object {
        /** A record has room for an integer of 128 bits. The native code refuses far smaller ones. */
        val MAX_SENT: BigInteger = BigInteger.ONE.shiftLeft(126)
        const val FIELDS = 10
        const val NUMBER = 1L
        const val BOOLEAN = 2L
        const val BUFFER = 3L
        const val ARRAY = 4L
        const val PICTURE = 5L
        const val INTEGER = 6L
        const val LONGS = 7L
    }
}
