package percell

import java.math.BigInteger
import kotlin.test.*
import org.junit.Test
import org.junit.runner.RunWith
import org.junit.runners.Parameterized
import percell.PercellException.Kind

/** Whole numbers stay exact on their way in and out. Expected values are plain JavaScript's. */
@RunWith(Parameterized::class)
class NumberTest(backend: String) : OnEveryBackend(backend) {
    private val longs = longArrayOf(20240101, 1700000000123, -(1L shl 53))

    @Test
    fun argumentsKeepEveryDigit() {
        val rest = device.kernel("a => a[this.thread.x] % 1000")
        for (array in listOf(longs, DoubleArray(3) { longs[it].toDouble() }, device.upload(longs))) {
            rest.run(array).assertHolds(101, 123, -992)
        }
        device.kernel("a => a[this.thread.x][0] % 1000").run(NdArray(longs, 3, 1)).assertHolds(101, 123, -992)
        device.kernel("t => t - this.constants.times[1]") { constant("times", longs) }.run(1700000060124L).assertHolds(60001)
    }

    @Test
    fun anIntegerThatNoDoubleHoldsIsRefused() {
        val (copy, beyond) = device.kernel(COPY) to (1L shl 53) + 1
        thrown<IllegalArgumentException>("in value 0, element [1], 9007199254740993, is beyond 2^53") { copy.run(longArrayOf(0, beyond)) }
        for (number in listOf<Number>(beyond, Long.MIN_VALUE, BigInteger.ONE.shiftLeft(64))) {
            thrown<IllegalArgumentException>("in value 0, the integer $number is beyond 2^53") { copy.run(number) }
        }
    }

    @Test
    fun resultsAreReadAndReducedExactly() {
        val copy = device.kernel(COPY)
        assertEquals(ResultType.FLOAT32, copy.run(longArrayOf(255, 4278190080)).exactType())
        val result = copy.run(longArrayOf(255, 4278190081))
        assertEquals(ResultType.FLOAT64, result.exactType())
        assertContentEquals(doubleArrayOf(255.0, 4278190081.0), result.toDoubleArray())
        assertContentEquals(longArrayOf(255, 4278190081), result.toLongArray())
        assertContentEquals(intArrayOf(255, -16777215), result.toIntArray())
        assertContentEquals(byteArrayOf(-1, 1), result.toByteArray())
        val shorts = direct(4).also { result.readInto(it, Element.UINT16) }
        assertEquals(listOf<Short>(255, 1), listOf(shorts.getShort(0), shorts.getShort(2)))
        assertEquals(4278190336.0, result.reduce(Reduction.SUM))
        assertContentEquals(longs, copy.run(longs).toLongArray())
        refused(Kind.OUTPUT, "length 3") { result.readInto(IntArray(3)) }
    }

    @Test
    fun aResultTypeConvertsAsItsTypedArrayDoes() {
        val cases = mapOf<ResultType, List<Number>>(
            ResultType.INT8 to listOf(-1, -56, 1),
            ResultType.UINT8 to listOf(255, 200, 1),
            ResultType.UINT8_CLAMPED to listOf(0, 201, 255),
            ResultType.INT16 to listOf(-1, 200, 1),
            ResultType.UINT16 to listOf(65535, 200, 1),
            ResultType.INT32 to listOf(-1, 200, -16777215),
            ResultType.UINT32 to listOf(4294967295, 200, 4278190081),
            ResultType.FLOAT32 to listOf(-1.5, 200.75, 4278190080),
            ResultType.FLOAT64 to listOf(-1.5, 200.75, 4278190081),
        )
        for ((type, expected) in cases) {
            val result = device.kernel(COPY) { resultType = type }.run(doubleArrayOf(-1.5, 200.75, 4278190081.0))
            assertEquals(listOf(type, type), listOf(result.resultType, result.exactType()))
            assertEquals(expected.map(Number::toDouble), result.toDoubleArray().asList(), "$type")
        }
    }
}
