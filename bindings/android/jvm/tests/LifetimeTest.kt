package percell

import java.util.concurrent.Callable
import java.util.concurrent.CountDownLatch
import java.util.concurrent.Executors
import kotlin.test.*
import org.junit.Test
import percell.PercellException.Kind

class LifetimeTest {
    @Test
    fun aClosedObjectThrowsAndClosesAgain() {
        val device = Device.open()
        val (kernel, buffer) = device.kernel(COPY) to device.upload(floatArrayOf(1f))
        val (closedKernel, closedBuffer, closedTask) = Triple(device.kernel(COPY), kernel.run(buffer), kernel.start(buffer))
        repeat(2) { listOf(closedKernel, closedBuffer, closedTask).forEach(AutoCloseable::close) }
        thrown<IllegalStateException>("the kernel is closed") { closedKernel.run(buffer) }
        thrown<IllegalStateException>("the buffer is closed") { kernel.run(closedBuffer) }
        thrown<IllegalStateException>("the task is closed") { closedTask.result() }

        repeat(2) { device.close() }
        thrown<IllegalStateException>("the device is closed") { device.kernel(COPY) }
        refused(Kind.DEVICE_LOST, "was closed") { kernel.run(buffer) }
    }

    @Test
    fun closingWhatOtherThreadsUseIsSafe() = Device.open("simd").use { device ->
        val values = FloatArray(50_000) { it.toFloat() }
        val (kernel, buffer) = device.kernel(COPY) to device.upload(values)
        val busy = CountDownLatch(30)
        val work = Callable {
            assertFailsWith<IllegalStateException> {
                while (true) {
                    assertContentEquals(values, FloatArray(values.size).also { kernel.runInto(it, buffer) })
                    busy.countDown()
                }
            }
        }
        val pool = Executors.newFixedThreadPool(3)
        val workers = List(3) { pool.submit(work) }
        busy.await()
        buffer.close()
        kernel.close()
        workers.forEach { it.get() }
        pool.shutdown()
    }

    @Test(timeout = 60_000)
    fun whatIsNeverClosedIsFreedOnceCollected() = Device.open("simd").use { device ->
        val before = Native.heldCount()
        val kept = MutableList(1000) { device.upload(floatArrayOf(1f)) }
        assertTrue(Native.heldCount() >= 1000)
        kept.clear()
        while (Native.heldCount() > minOf(before, 500)) {
            System.gc()
            device.upload(floatArrayOf(1f)).close()
        }
    }

    @Test
    fun autoTakesDoublesAndChecksToTheCpu() = Device.open().use { device ->
        val kernel = device.kernel("function (a, i) { return a[i] + 0.2; }") {
            doublePrecision = true
            checked = true
        }
        assertContentEquals(doubleArrayOf(0.1 + 0.2), kernel.run(doubleArrayOf(0.1), 0).toDoubleArray())
        assertEquals(1, refused(Kind.CHECK, "") { kernel.run(doubleArrayOf(0.1), 1) }.line)
    }
}
