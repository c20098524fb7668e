@file:JvmName("Bitmaps")

package percell

import android.graphics.Bitmap

// This is the only file that needs Android, so the rest runs on any JVM.

/**
 * The bitmap's own pixels, without a copy. Its config must be `ARGB_8888`. A kernel sees and draws
 * them as they are stored, which is multiplied by alpha unless [Bitmap.isPremultiplied] is false.
 */
public fun Bitmap.asPicture(): Picture = Picture(width, height, rowBytes) { written ->
    require(isMutable || !written) { "the Bitmap is immutable, so it can't receive a result" }
    Memory(this, Memory.BITMAP, 0, 0)
}

/** A new bitmap of this buffer's picture. */
public fun Buffer.toBitmap(): Bitmap {
    require(isPicture) { "the buffer holds numbers, not a picture" }
    return Bitmap.createBitmap(shape[1], shape[0], Bitmap.Config.ARGB_8888).also { readInto(it.asPicture()) }
}
