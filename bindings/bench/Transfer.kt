import java.nio.ByteBuffer
import java.nio.ByteOrder
import percell.Device

private const val COUNT = 1 shl 20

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
    time("to a new array") { double.run(values).use { it.toFloatArray().last() } }
}
