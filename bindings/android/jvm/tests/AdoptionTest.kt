package percell

import java.nio.ByteBuffer
import kotlin.concurrent.thread
import kotlin.test.*
import org.junit.Test
import percell.PercellException.Kind

/** An app's GL thread, from jvm/android/system.c. */
object Renderer {
    init {
        System.loadLibrary("jnigraphics")
    }

    external fun makeContext(): Boolean
    external fun loseContext()
    external fun makeTexture(width: Int, height: Int, rgba: ByteBuffer): Int
    external fun readTexture(name: Int, width: Int, height: Int, rgba: ByteBuffer)
}

class AdoptionTest {
    private fun bytes(byte: (Int) -> Int) = direct(24).put(ByteArray(24) { byte(it).toByte() }).flip()

    @Test
    fun anAppIsPausedAndAdoptsItsNewContext() {
        refused(Kind.UNAVAILABLE, "no EGL context is current") { GlesDevice.adopt() }
        val stale = ArrayList<Buffer>()
        for (backend in listOf("gles", "gles3", "gles2")) {
            assertTrue(Renderer.makeContext())
            val device = GlesDevice.adopt(backend)
            assertEquals("adopted", device.report.details["context"])
            val invert = device.kernel(INVERT)
            val frame = device.importTexture(Texture(Renderer.makeTexture(3, 2, bytes { it * 10 }), 3, 2))
            val result = invert.run(frame)

            // What an earlier context left is refused, and closing it harms nothing in this one.
            stale.forEach { old -> refused(Kind.DEVICE_LOST, "") { invert.run(old) } }
            stale.onEach(Buffer::close).clear()

            val texture = device.exportTexture(result)
            assertEquals(listOf(3, 2, Texture.Format.RGBA8), listOf(texture.width, texture.height, texture.format))
            assertEquals(bytes { 255 - it * 10 }, direct(24).also { Renderer.readTexture(texture.name, 3, 2, it) })
            device.trim()

            var elsewhere: Throwable? = null
            thread { elsewhere = runCatching { invert.run(frame) }.exceptionOrNull() }.join()
            assertEquals(Kind.UNSUPPORTED, assertIs<PercellException>(elsewhere).kind)

            Renderer.loseContext()
            refused(Kind.DEVICE_LOST, "not current") { invert.run(frame) }
            listOf(frame, invert, device).forEach(AutoCloseable::close)
            stale += result
        }
    }
}
