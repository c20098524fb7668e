// The Kotlin blocks of the release's docs/android.md, and its sample's filter. They are outside the
// package `percell`, as an app is.
package release

import android.graphics.Bitmap
import kotlin.math.exp
import kotlin.math.roundToInt
import kotlin.test.assertContentEquals
import kotlin.test.assertEquals
import kotlin.test.assertTrue
import kotlinx.coroutines.Dispatchers
import kotlinx.coroutines.runBlocking
import kotlinx.coroutines.runInterruptible
import org.junit.Test
import percell.*

/** Stand-ins for Android's types. */
interface GL10
interface EGLConfig
interface SurfaceRenderer {
    fun onSurfaceCreated(gl: GL10?, config: EGLConfig?)
    fun onDrawFrame(gl: GL10?)
}

private fun bitmap(width: Int, height: Int, pixel: (x: Int) -> List<Int>) =
    Bitmap.createBitmap(width, height, Bitmap.Config.ARGB_8888).apply {
        val row = (0 until width).flatMap(pixel).map(Int::toByte).toByteArray()
        for (y in 0 until height) pixels!!.put(y * rowBytes, row)
    }

private fun Bitmap.row(y: Int) = List(width * 4) { pixels!![y * rowBytes + it].toUByte().toInt() }

class ReleaseTest {
    @Test
    fun aFirstResult() {
        // As published:
        val doubled = Device.open().use { device ->
            device.kernel("function (a, k) { return a[this.thread.x] * k; }").use { scale ->
                FloatArray(3).also { scale.runInto(it, floatArrayOf(1f, 2f, 3f), 2) }
            }
        }
        // End.
        assertContentEquals(floatArrayOf(2f, 4f, 6f), doubled)
    }

    @Test
    fun argumentsAndResults() = Device.open().use { device ->
        val source = """function (photo) {
          const { x, y } = this.thread;
          let sum = 0;
          for (let d = -this.constants.radius; d <= this.constants.radius; d++) sum += weight(d) * photo[y][x + d][0];
          this.color(sum / 5, 0, 0);
        }"""
        val photo = bitmap(640, 480) { x -> listOf(if (x == 100) 255 else 0, 0, 0, 255) }
        val result = Bitmap.createBitmap(640, 480, Bitmap.Config.ARGB_8888)
        // As published:
        val blur = device.kernel(source) {
            output(640, 480)
            constant("radius", 3)
            function("function weight(d) { return Math.exp(-d * d / 8); }")
        }
        blur.drawInto(result.asPicture(), photo.asPicture())   // From one bitmap's pixels to another's.
        val shown = blur.run(photo.asPicture()).use { it.toBitmap() }
        // End.
        val red = { d: Int -> if (d in -3..3) (255 * exp(-d * d / 8.0) / 5).roundToInt() else 0 }
        val expected = (0 until 640).flatMap { x -> listOf(red(x - 100), 0, 0, 255) }
        for (picture in listOf(result, shown)) for (y in listOf(0, 479)) assertEquals(expected, picture.row(y))
        blur.close()
    }

    @Test
    fun longRuns() = runBlocking {
        val device = Device.open()
        val kernel = device.kernel(INVERT)
        val photo = bitmap(1, 1) { listOf(255, 55, 0, 5) }
        // As published:
        val result = kernel.start(photo.asPicture()).use { task -> runInterruptible(Dispatchers.IO) { task.result() } }
        // End.
        assertEquals(listOf(0, 200, 255, 250), result.toBitmap().row(0))
        listOf(result, kernel, device).forEach(AutoCloseable::close)
    }

    private class Camera : SurfaceRenderer {
        val source = INVERT
        var device: GlesDevice? = null
        var filter: Kernel? = null
        var frame: Buffer? = null
        var level = 0
        val screen = direct(1280 * 720 * 4)

        fun texels(byte: Int) = direct(screen.capacity()).put(ByteArray(screen.capacity()) { byte.toByte() }).flip()
        fun makeCameraTexture() = Renderer.makeTexture(1280, 720, texels(level))
        fun draw(name: Int) = Renderer.readTexture(name, 1280, 720, screen)

        // As published:
        override fun onSurfaceCreated(gl: GL10?, config: EGLConfig?) {
            listOfNotNull(frame, filter, device).forEach { it.close() }   // Safe, though their context has gone.
            val adopted = GlesDevice.adopt().also { device = it }
            filter = adopted.kernel(source)
            frame = adopted.importTexture(Texture(makeCameraTexture(), 1280, 720))
        }

        override fun onDrawFrame(gl: GL10?) {
            filter!!.run(frame).use { draw(device!!.exportTexture(it).name) }
        }
        // End.
    }

    @Test
    fun pausingAndALostContext() = with(Camera()) {
        for (brightness in listOf(10, 200)) {
            level = brightness
            assertTrue(Renderer.makeContext())
            onSurfaceCreated(null, null)
            onDrawFrame(null)
            assertEquals(texels(255 - brightness), screen)
            Renderer.loseContext()
        }
        listOfNotNull(frame, filter, device).forEach(AutoCloseable::close)
    }

    @Test
    fun theSampleDarkensAnEdge() = EdgeFilter().use { filter ->
        // Green rises by 0.4 after the first pixel, which so keeps 1 - 2 * 0.4 of its colour.
        val photo = bitmap(2, 1) { x -> listOf(200, 102 * x, 50, 255) }
        assertEquals(listOf(40, 0, 10, 255, 200, 102, 50, 255), filter.apply(photo, 2f).row(0))
    }
}
