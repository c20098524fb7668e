package percell

import android.graphics.Bitmap
import android.graphics.Bitmap.Config.ARGB_8888
import kotlin.test.*
import org.junit.Test
import org.junit.runner.RunWith
import org.junit.runners.Parameterized
import percell.PercellException.Kind
import percell.sample.EdgeFilter

@RunWith(Parameterized::class)
class PictureTest(backend: String) : OnEveryBackend(backend) {
    private val invert = device.kernel(INVERT)

    private fun bitmap(width: Int, height: Int, byte: (x: Int, y: Int, channel: Int) -> Int) =
        Bitmap.createBitmap(width, height, ARGB_8888).apply {
            for (y in 0 until height) for (at in 0 until width * 4) pixels!!.put(y * rowBytes + at, byte(at / 4, y, at % 4).toByte())
        }

    @Test
    fun rowsHaveStridesAndTheGapsAreLeftAlone() {
        val gap = 0x6E.toByte()
        for ((width, height) in listOf(3 to 4, 100 to 50)) for (padding in listOf(0, 5)) {
            val (from, to) = width * 4 + 9 to width * 4 + padding
            val photo = ByteArray(from * height) { (it * 3).toByte() }
            val expected = ByteArray(to * height) { if (it % to < width * 4) (255 - photo[it / to * from + it % to]).toByte() else gap }
            val drawn = ByteArray(expected.size) { gap }
            invert.drawInto(Picture(drawn, width, height, to), Picture(photo, width, height, from))
            assertContentEquals(expected, drawn)

            val read = direct(expected.size).put(ByteArray(expected.size) { gap }).flip()
            invert.run(device.upload(Picture(direct(photo.size).put(photo).flip(), width, height, from))).readInto(Picture(read, width, height, to))
            assertContentEquals(expected, ByteArray(expected.size).also(read::get))
        }
    }

    @Test
    fun aBitmapIsLockedOnlyDuringACall() {
        val photo = bitmap(5, 3) { x, y, channel -> x * 40 + y * 10 + channel }
        val expected = bitmap(5, 3) { x, y, channel -> 255 - (x * 40 + y * 10 + channel) }
        val drawn = Bitmap.createBitmap(5, 3, ARGB_8888)
        invert.drawInto(drawn.asPicture(), photo.asPicture())
        assertEquals(expected.pixels, drawn.pixels)
        assertEquals(expected.pixels, invert.run(photo.asPicture()).toBitmap().pixels)

        refused(Kind.ARGUMENT, "shares memory") { invert.drawInto(photo.asPicture(), photo.asPicture()) }
        refused(Kind.ARGUMENT, "too many") { invert.run(photo.asPicture(), FloatArray(10_000)) }
        assertEquals(listOf(0, 0), listOf(photo.locks, drawn.locks))
    }

    @Test
    fun unsuitablePicturesAreRefused() {
        val photo = Picture(ByteArray(8), 2, 1)
        val other = { Bitmap.createBitmap(2, 1, ARGB_8888) }
        refused(Kind.ARGUMENT, "need 16") { invert.run(Picture(ByteArray(8), 2, 2)) }
        refused(Kind.OUTPUT, "is 1 x 2") { invert.drawInto(Picture(ByteArray(8), 1, 2), photo) }
        refused(Kind.OUTPUT, "no numbers") { invert.run(photo).toFloatArray() }
        refused(Kind.ARGUMENT, "ARGB_8888") { invert.run(Bitmap.createBitmap(2, 1, Bitmap.Config.RGB_565).asPicture()) }
        refused(Kind.ARGUMENT, "recycled") { invert.run(other().apply { recycle() }.asPicture()) }
        thrown<IllegalArgumentException>("immutable") { invert.drawInto(other().apply { isMutable = false }.asPicture(), photo) }
        thrown<IllegalArgumentException>("not a picture") { device.upload(FloatArray(4)).toBitmap() }
        thrown<IllegalArgumentException>("negative") { Picture(ByteArray(8), 2, -1) }
    }

    @Test
    fun theSampleDarkensAnEdge() {
        val step = bitmap(4, 2) { x, _, channel -> if (channel == 3) 255 else if (x < 2) 200 else 98 }
        // The step is 0.4 high, so the column before it keeps 0.6 of its light.
        val expected = bitmap(4, 2) { x, _, channel -> if (channel == 3) 255 else listOf(200, 120, 98, 98)[x] }
        assertEquals(expected.pixels, EdgeFilter(backend).use { it.apply(step, strength = 1f) }.pixels)
    }
}
