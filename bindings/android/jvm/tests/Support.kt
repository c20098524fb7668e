package percell

import java.nio.ByteBuffer
import java.nio.ByteOrder
import kotlin.system.exitProcess
import kotlin.test.assertContains
import kotlin.test.assertEquals
import kotlin.test.assertFailsWith
import org.junit.After
import org.junit.internal.TextListener
import org.junit.runner.JUnitCore
import org.junit.runners.Parameterized

const val COPY = "function (a) { return a[this.thread.x]; }"
const val INVERT = """function (p) {
  const [r, g, b, a] = p[this.thread.y][this.thread.x];
  this.color(1 - r, 1 - g, 1 - b, 1 - a);
}"""

abstract class OnEveryBackend(val backend: String) {
    val device = Device.open(backend)

    @After
    fun closeDevice() = device.close()

    companion object {
        @JvmStatic
        @Parameterized.Parameters(name = "{0}")
        fun backends() = listOf("simd", "gles2", "gles3", "gles31", "wgpu")
    }
}

fun Buffer.assertHolds(vararg expected: Number) =
    use { assertEquals(expected.map(Number::toFloat), it.toFloatArray().asList()) }

fun refused(kind: PercellException.Kind, words: String, call: () -> Unit): PercellException =
    assertFailsWith<PercellException> { call() }.also {
        assertEquals(kind, it.kind, it.message)
        assertContains(it.message!!, words)
    }

inline fun <reified T : Throwable> thrown(words: String, call: () -> Unit) =
    assertContains(assertFailsWith<T> { call() }.message!!, words)

fun direct(bytes: Int): ByteBuffer = ByteBuffer.allocateDirect(bytes).order(ByteOrder.nativeOrder())

fun main() {
    val classes = listOf(
        KernelTest::class, NumberTest::class, MemoryTest::class, PictureTest::class, LifetimeTest::class, AdoptionTest::class,
        release.ReleaseTest::class,
    )
    val result = JUnitCore().apply { addListener(TextListener(System.out)) }.run(*classes.map { it.java }.toTypedArray())
    println("Kotlin: ${result.runCount - result.failureCount} passed, ${result.failureCount} failed")
    exitProcess(if (result.wasSuccessful()) 0 else 1)
}
