package android.graphics

import java.nio.ByteBuffer

/** Stands in for Android's class on a desktop JVM, with system.c. Its rows are padded. */
class Bitmap private constructor(val width: Int, val height: Int, config: Config) {
    enum class Config(val format: Int) { ARGB_8888(1), RGB_565(4) }

    val rowBytes = width * 4 + 8
    var isMutable = true
    val isPremultiplied = true
    @JvmField val format = config.format
    @JvmField var pixels: ByteBuffer? = ByteBuffer.allocateDirect(rowBytes * height)
    @JvmField var locks = 0

    fun recycle() {
        pixels = null
    }

    companion object {
        @JvmStatic
        fun createBitmap(width: Int, height: Int, config: Config) = Bitmap(width, height, config)
    }
}
