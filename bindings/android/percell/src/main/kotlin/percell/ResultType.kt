package percell

/** The type of a result's numbers: that of one of JavaScript's typed arrays. Later versions may have more. */
public class ResultType private constructor(private val name: String, internal val nativeName: String) {
    override fun toString(): String = name

    /** The types. */
    public companion object {
        /** `Int8Array`'s. Like the other integers, it drops a fraction and wraps. */
        @JvmField public val INT8: ResultType = ResultType("INT8", "i8")

        /** `Uint8Array`'s. */
        @JvmField public val UINT8: ResultType = ResultType("UINT8", "u8")

        /** `Uint8ClampedArray`'s, which rounds to the nearest byte. */
        @JvmField public val UINT8_CLAMPED: ResultType = ResultType("UINT8_CLAMPED", "clamped-u8")

        /** `Int16Array`'s. */
        @JvmField public val INT16: ResultType = ResultType("INT16", "i16")

        /** `Uint16Array`'s. */
        @JvmField public val UINT16: ResultType = ResultType("UINT16", "u16")

        /** `Int32Array`'s. */
        @JvmField public val INT32: ResultType = ResultType("INT32", "i32")

        /** `Uint32Array`'s. */
        @JvmField public val UINT32: ResultType = ResultType("UINT32", "u32")

        /** `Float32Array`'s. */
        @JvmField public val FLOAT32: ResultType = ResultType("FLOAT32", "f32")

        /** `Float64Array`'s. */
        @JvmField public val FLOAT64: ResultType = ResultType("FLOAT64", "f64")

        private val all = listOf(INT8, UINT8, UINT8_CLAMPED, INT16, UINT16, INT32, UINT32, FLOAT32, FLOAT64)

        internal fun of(nativeName: String): ResultType = all.first { it.nativeName == nativeName }
    }
}
