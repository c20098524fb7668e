package percell.sample

import android.app.Activity
import android.content.Intent
import android.graphics.BitmapFactory
import android.net.Uri
import android.os.Bundle
import android.widget.ImageView
import android.widget.Toast
import java.util.concurrent.Executors

/** Tap the screen to choose a picture, and see it filtered. */
class MainActivity : Activity() {
    // Opening a device and compiling a kernel take too long for the main thread.
    private val worker = Executors.newSingleThreadExecutor()
    private val filter = lazy { EdgeFilter() }
    private lateinit var view: ImageView

    override fun onCreate(state: Bundle?) {
        super.onCreate(state)
        view = ImageView(this)
        view.setOnClickListener { startActivityForResult(Intent(Intent.ACTION_GET_CONTENT).setType("image/*"), 0) }
        setContentView(view)
        say("Tap to choose a picture")
    }

    override fun onActivityResult(request: Int, result: Int, intent: Intent?) {
        val address = intent?.data ?: return
        worker.execute { runCatching { show(address) }.onFailure { say("$it") } }
    }

    private fun show(address: Uri) {
                fun decode(options: BitmapFactory.Options) =
            contentResolver.openInputStream(address).use { BitmapFactory.decodeStream(it, null, options) }

        // A camera's photo can be more than a view will draw.
        val whole = BitmapFactory.Options().apply { inJustDecodeBounds = true }.also { decode(it) }
        val photo = decode(BitmapFactory.Options().apply { inSampleSize = 1 + maxOf(whole.outWidth, whole.outHeight) / 2048 })
        val filtered = filter.value.apply(checkNotNull(photo) { "that is not a picture" }, strength = 6f)
        runOnUiThread { view.setImageBitmap(filtered) }
        say("Filtered on ${filter.value.runsOn}")
    }

    private fun say(words: String) = runOnUiThread { Toast.makeText(this, words, Toast.LENGTH_LONG).show() }

    override fun onDestroy() {
        worker.execute { if (filter.isInitialized()) filter.value.close() }
        worker.shutdown()
        super.onDestroy()
    }
}
