import java.nio.ByteBuffer
import java.nio.ByteOrder
import percell.Device

private const val COUNT = 1 shl 20

/** So that an allocation can't be optimised away. */
@Volatile private var kept: FloatArray? = null

private fun time(name: String, call: () -> Float) {
    val times = List(600) { kotlin.system.measureNanoTime { check(call() == (COUNT - 1) * 2f) } }
    println("Kotlin, $name: %.3f ms".format(times.sorted()[times.size / 2] / 1e6))
}

fun main() {
    val double = Device.open("simd").kernel("function (a) { return a[this.thread.x] * 2; }")
    val (values, result) = FloatArray(COUNT) { it.toFloat() } to FloatArray(COUNT)
    val (from, to) = List(2) { ByteBuffer.allocateDirect(COUNT * 4).order(ByteOrder.nativeOrder()).asFloatBuffer() }
    from.put(values).flip()
    time("into a FloatArray") { double.runInto(result, values).let { result.last() } }
    time("into a direct buffer") { double.runInto(to, from).let { to[COUNT - 1] } }
    time("into a new FloatArray") { FloatArray(COUNT).also { double.runInto(it, values) }.last() }
    time("a new FloatArray alone") { FloatArray(COUNT).also { kept = it }.last() + (COUNT - 1) * 2f }
    time("run, then read into a FloatArray") { double.run(values).use { it.readInto(result) }.let { result.last() } }
    time("run, then read to a new array") { double.run(values).use { it.toFloatArray().last() } }
}
