package release

import android.graphics.Bitmap
import percell.Device
import percell.asPicture

private const val SOURCE = """
function (photo, strength) {
  const { x, y } = this.thread;
  const green = (row, column) =>
    photo[Math.min(row, this.output.y - 1)][Math.min(column, this.output.x - 1)][1];
  const [r, g, b, a] = photo[y][x];
  const paper = 1 - strength * Math.hypot(green(y, x + 1) - g, green(y + 1, x) - g);
  this.color(r * paper, g * paper, b * paper, a);
}"""

/** Darkens the edges in a picture. */
class EdgeFilter(backend: String = "auto") : AutoCloseable {
    private val device = Device.open(backend)
    private val kernel = device.kernel(SOURCE)

    val runsOn: String = device.report.backend

    fun apply(photo: Bitmap, strength: Float): Bitmap {
        val result = Bitmap.createBitmap(photo.width, photo.height, Bitmap.Config.ARGB_8888)
        kernel.drawInto(result.asPicture(), photo.asPicture(), strength)
        return result
    }

    override fun close() {
        kernel.close()
        device.close()
    }
}
