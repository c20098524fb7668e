package percell

/** What a [scatter][Device.scatter] makes of the values that go to one place. Later versions may have more. */
public class Combine private constructor(private val name: String, internal val code: Int) {
    override fun toString(): String = name

    /** The ways. */
    public companion object {
        /** Their sum. */
        @JvmField public val SUM: Combine = Combine("SUM", 0)

        /** The least; NaN if there is one. */
        @JvmField public val MIN: Combine = Combine("MIN", 1)

        /** The greatest, likewise. */
        @JvmField public val MAX: Combine = Combine("MAX", 2)

        /** The one that comes last. */
        @JvmField public val LAST: Combine = Combine("LAST", 3)
    }
}

/** In the order that bindings/android/src/operation.rs numbers them. */
internal enum class Operation {
    REDUCE, REDUCE_ROWS, SCAN, SORT, ARGSORT, FILTER, HISTOGRAM, SCATTER;

    fun on(
        device: Handle,
        vararg operands: Any,
        how: Int = 0,
        size: Int = 0,
        exclusive: Boolean = false,
        descending: Boolean = false,
        byComponent: Boolean = false,
    ): Buffer {
        require(size >= 0) { "the size $size is negative" }
        val options = listOf(exclusive, descending, byComponent).foldRight(0) { set, bits -> bits * 2 + if (set) 1 else 0 }
        return Buffer(Native.applyOperation(device, ordinal, how, size, options, Values(arrayOf(*operands))))
    }
}
