package percell

import java.util.concurrent.TimeUnit.MILLISECONDS
import kotlin.concurrent.thread
import kotlin.test.*
import org.junit.Test
import org.junit.runner.RunWith
import org.junit.runners.Parameterized
import percell.PercellException.Kind

@RunWith(Parameterized::class)
class KernelTest(backend: String) : OnEveryBackend(backend) {
    private val isGles = backend.startsWith("gles")

    @Test
    fun theReportNamesTheBackend() {
        assertEquals(backend, device.report.backend)
        assertContains(Device.backends, backend)
        assertEquals(backend == "simd", device.report.kind == Report.Kind.CPU)
        assertEquals("own".takeIf { isGles }, device.report.details["context"])
    }

    @Test
    fun scalarsDefaultsAndRows() {
        val kernel = device.kernel(
            "function (a, flip, gain = 10, bias) { return a[this.thread.y][flip ? 2 - this.thread.x : this.thread.x] * gain + bias; }",
        )
        val rows = NdArray(floatArrayOf(1f, 2f, 3f, 4f, 5f, 6f), 2, 3)
        kernel.check(rows, true, null, 0.5)
        val result = kernel.run(rows, true, null, 0.5).apply { await() }
        assertEquals(listOf(2, 3), result.shape)
        assertFalse(result.isPicture)
        result.assertHolds(30.5, 20.5, 10.5, 60.5, 50.5, 40.5)
        kernel.run(rows, false, 2L, 1f).assertHolds(3, 5, 7, 9, 11, 13)
        assertNull(kernel.fallbackReason)
    }

    @Test
    fun helpersConstantsMapsAndRegions() {
        device.addFunction("function square(x) { return x * x; }")
        val kernel = device.kernel("function () { return scaled(square(this.thread.x)) + this.constants.table[1]; }") {
            output(3)
            constant("gain", 2)
            constant("table", intArrayOf(100, 200))
            function("function scaled(x) { return x * this.constants.gain; }")
            map("square")
        }
        val result = kernel.run()
        result.mapped("square").assertHolds(0, 1, 4)
        refused(Kind.OUTPUT, "`scaled`") { result.mapped("scaled") }
        result.assertHolds(200, 202, 208)

        kernel.setConstant("gain", 0.5)
        kernel.setOutput(1000)
        kernel.region(intArrayOf(10), intArrayOf(2)).run().assertHolds(250, 260.5)
    }

    @Test
    fun aSeedRepeatsAndALoopLimitStops() {
        val kernel = device.kernel("function (n) {\n let x = Math.random();\n for (let i = 0; i < n; i++) x *= 0.99;\n return x; }") {
            seed = -7
            loopLimit = 50
            name = "noise.js"
        }
        val (first, second) = List(2) { kernel.run(40).toFloatArray()[0] }
        assertNotEquals(first, second)
        kernel.setSeed(-7)
        kernel.run(40).assertHolds(first)
        assertEquals(3, refused(Kind.LOOP_LIMIT, "noise.js:3") { kernel.run(60).await() }.line)
    }

    @Test
    fun uploadsAreReducedAndPassedOn() {
        val scores = device.upload(NdArray(intArrayOf(1, 7, 2, 9, -3, 9), 2, 3))
        assertEquals(listOf(25.0, -3.0, 9.0, 4.0, 3.0), with(Reduction) { listOf(SUM, MIN, MAX, ARG_MIN, ARG_MAX) }.map(scores::reduce))
        device.kernel(COPY).run(scores.reduceRows(Reduction.SUM)).assertHolds(10, 15)
    }

    @Test
    fun operationsTakeArraysAndBuffers() {
        val (keys, pairs) = intArrayOf(2, 0, 2, 7) to NdArray(intArrayOf(1, 10, 2, 20, 4, 40, 9, 90), 4, 2)
        device.scan(device.histogram(keys, 3), exclusive = true).assertHolds(0, 1, 1)
        device.scan(pairs, byComponent = true).assertHolds(1, 10, 3, 30, 7, 70, 16, 160)
        device.sort(keys, descending = true).assertHolds(7, 2, 2, 0)
        device.argsort(keys).assertHolds(1, 0, 2, 3)
        device.filter(pairs, keys).assertHolds(1, 10, 4, 40, 9, 90)
        device.scatter(keys, pairs, 3, Combine.LAST).assertHolds(2, 20, 0, 0, 4, 40)
        device.reduce(pairs, Reduction.MEAN, byComponent = true).assertHolds(4, 40)
        device.reduceRows(pairs, Reduction.MAX).assertHolds(10, 20, 40, 90)
        refused(Kind.ARGUMENT, "[4, 2]") { device.filter(pairs, intArrayOf(1, 0)) }
    }

    @Test
    fun anErrorHasAKindAndAPlace() {
        val error = refused(Kind.KERNEL, "^^^^") { device.kernel("function (a) { // \uD83D\uDE00 \u00e9\n  return a[0] * g\u00e4in;\n}") }
        assertEquals(listOf(2, 17, "unknown name `g\u00e4in`"), listOf(error.line, error.column, error.summary))
        refused(Kind.SYNTAX, "") { device.kernel("function (") }
        refused(Kind.ARGUMENT, "`a`") { device.kernel(COPY).run() }
        assertNull(refused(Kind.UNAVAILABLE, "`abacus`") { Device.open("abacus") }.line)
        thrown<IllegalArgumentException>("negative") { device.kernel(COPY) { output(-1) } }
        thrown<IllegalArgumentException>("negative") { device.kernel(COPY) { loopLimit = -1 } }
    }

    @Test
    fun nativeGlslRunsOnlyOnGles() {
        device.addNativeSource("const float GAIN = 3.0;")
        device.addNativeFunction("scaled", "float scaled(float x) { return x * GAIN; }")
        val run = { device.kernel("function () { return scaled(this.thread.x); }") { output(3) }.run() }
        if (isGles) run().assertHolds(0, 3, 6) else refused(Kind.UNSUPPORTED, "GLSL") { run() }
    }

    @Test
    fun aTaskCopiesItsArguments() {
        val values = FloatArray(10_000) { 1f }
        device.kernel(COPY) { output(2) }.start(values).use { task ->
            values.fill(9f)
            task.result().assertHolds(1, 1)
            assertTrue(task.isFinished)
            assertEquals(1.0, task.progress)
        }
    }

    @Test
    fun aTaskShowsProgressAndIsInterruptedAndCancelled() {
        val source = "function (n) { let x = this.thread.x; for (let i = 0; i < n; i++) x = Math.sin(x) + 1; return x; }"
        val task = device.kernel(source) { output(1 shl 22) }.start(2000)
        while (task.progress == 0.0) assertFalse(task.await(1, MILLISECONDS))

        var interruption: Throwable? = null
        thread { interruption = runCatching { task.result() }.exceptionOrNull() }.apply { interrupt() }.join()
        assertIs<InterruptedException>(interruption)

        thread { task.cancel() }
        refused(Kind.CANCELLED, "cancelled") { task.result() }
        assertTrue(task.progress < 1)
    }
}
