package percell

import java.nio.ByteBuffer
import java.nio.ByteOrder
import java.nio.FloatBuffer
import kotlin.test.*
import org.junit.Test
import org.junit.runner.RunWith
import org.junit.runners.Parameterized
import percell.PercellException.Kind

@RunWith(Parameterized::class)
class MemoryTest(backend: String) : OnEveryBackend(backend) {
    private val copy = device.kernel(COPY)

    @Test
    fun eachElementTypeKeepsItsValues() {
        copy.run(floatArrayOf(-1.5f, 3e30f)).assertHolds(-1.5, 3e30f)
        copy.run(doubleArrayOf(-0.25, 4096.5)).assertHolds(-0.25, 4096.5)
        copy.run(intArrayOf(-70000, 5)).assertHolds(-70000, 5)
        copy.run(shortArrayOf(-32768, 300)).assertHolds(-32768, 300)
        copy.run(byteArrayOf(-128, 127)).assertHolds(-128, 127)
        val bits = direct(4).putInt(0, Int.MIN_VALUE)
        copy.run(NdArray(bits, Element.UINT8)).assertHolds(0, 0, 0, 128)
        copy.run(NdArray(bits, Element.UINT16)).assertHolds(0, 32768)
        copy.run(NdArray(bits, Element.UINT32)).assertHolds(2147483648)
        device.kernel("a => a.length") { output(1) }.run(FloatArray(0)).assertHolds(0)
    }

    /** Small arrays are copied, and large ones pinned. */
    private val lengths = listOf(3, 10_000)

    @Test
    fun everyKindOfMemoryGoesInAndOutFromItsPosition() {
        val add = device.kernel("function (a, b) { return a[this.thread.x] + b[this.thread.x]; }")
        for (length in lengths) {
            val kinds = listOf<() -> FloatBuffer>(
                { FloatBuffer.allocate(length + 4).position(1).slice() },
                { direct(length * 4 + 12).asFloatBuffer() },
            )
            val ramp = FloatArray(length) { it.toFloat() }
            val doubled = FloatArray(length) { it * 2f }
            assertContentEquals(doubled, FloatArray(length).also { add.runInto(it, ramp, ramp) })
            for (from in kinds) for (to in kinds) {
                val input = from().position(2).put(ramp).flip().position(2)
                val results = List(2) { to().position(1).limit(length + 1) }
                add.runInto(results[0], input, ramp)
                add.run(ramp, input).readInto(results[1])
                for (result in results) {
                    assertEquals(1, result.position())
                    assertContentEquals(floatArrayOf(0f) + doubled + 0f + 0f, FloatArray(length + 3).also { result.clear().get(it) })
                }
            }
            val bytes = direct(length * 4).also { copy.runInto(it, ramp) }
            val again = direct(length * 4).also { copy.run(NdArray(bytes, Element.FLOAT32)).readInto(it) }
            assertEquals(FloatBuffer.wrap(ramp), again.asFloatBuffer())
        }
    }

    @Test
    fun aResultMustLieApartFromTheArguments() {
        for (length in lengths) {
            val values = FloatArray(length * 2) { it.toFloat() }
            refused(Kind.ARGUMENT, "argument 0 shares memory") { copy.runInto(values, values) }
            copy.runInto(FloatBuffer.wrap(values, length, length), FloatBuffer.wrap(values, 0, length))
            assertContentEquals(FloatArray(length * 2) { (it % length).toFloat() }, values)
            val bytes = direct(length * 4)
            refused(Kind.ARGUMENT, "shares memory") { copy.runInto(bytes, bytes.asFloatBuffer()) }
        }
    }

    @Test
    fun unsuitableMemoryIsRefused() {
        val three = FloatArray(3)
        refused(Kind.OUTPUT, "length 2") { copy.runInto(FloatArray(2), three) }
        refused(Kind.ARGUMENT, "needs 4") { copy.run(NdArray(three, 2, 2)) }
        refused(Kind.ARGUMENT, "multiple of 4") { copy.runInto(direct(13).position(1), three) }
        refused(Kind.ARGUMENT, "multiple of 4") { copy.run(NdArray(direct(13), Element.INT32)) }
        thrown<IllegalArgumentException>("nativeOrder") { copy.runInto(direct(12).order(ByteOrder.BIG_ENDIAN), three) }
        thrown<IllegalArgumentException>("read-only") { copy.runInto(direct(12).asFloatBuffer().asReadOnlyBuffer(), three) }
        thrown<IllegalArgumentException>("neither direct") { copy.run(FloatBuffer.wrap(three).asReadOnlyBuffer()) }
        thrown<IllegalArgumentException>("NdArray") { copy.run(ByteBuffer.allocate(4)) }
        thrown<IllegalArgumentException>("java.lang.String") { copy.run("three") }
        thrown<IllegalArgumentException>("more than 4") { NdArray(three, 1, 1, 1, 1, 3) }
    }

    @Test
    fun manyConstantsNeedManyReferences() {
        val sum = (0 until 100).joinToString(" + ") { "this.constants.c$it" }
        device.kernel("function () { return $sum; }") { repeat(100) { constant("c$it", it) } }.run().assertHolds(4950)
    }
}
