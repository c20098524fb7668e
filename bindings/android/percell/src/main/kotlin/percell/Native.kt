package percell

import java.lang.ref.PhantomReference
import java.lang.ref.ReferenceQueue
import java.util.concurrent.ConcurrentHashMap

/** The functions of bindings/android/src. One that gives a `Long` gives a new [Handle]'s id. */
internal object Native {
    init {
        System.loadLibrary("percell_android")
    }

    external fun free(id: Long)
    /** How many ids have not been freed. */
    external fun heldCount(): Long

    external fun backends(): Array<String>
    external fun open(backend: String): Long
    external fun adopt(backend: String): Long
    /** The backend, the device and its kind, and then each detail's name and value. */
    external fun report(device: Handle): Array<String>
    external fun addFunction(device: Handle, source: String)
    external fun addNative(device: Handle, name: String?, glsl: String)
    external fun upload(device: Handle, value: Values): Long
    external fun applyOperation(device: Handle, kind: Int, how: Int, size: Int, options: Int, operands: Values): Long
    external fun closeDevice(device: Handle)
    external fun importTexture(device: Handle, name: Int, width: Int, height: Int, format: Int): Long
    /** What [importTexture] takes. */
    external fun exportTexture(device: Handle, buffer: Handle): IntArray
    external fun trim(device: Handle)

    /** A negative [loopLimit] means the default. */
    external fun newKernel(
        device: Handle,
        source: String,
        name: String,
        output: IntArray?,
        constantNames: Array<String>,
        constantValues: Values,
        functions: Array<String>,
        maps: Array<String>,
        loopLimit: Int,
        double: Boolean,
        checked: Boolean,
        fastMath: Boolean,
        resultType: String?,
    ): Long
    external fun run(kernel: Handle, arguments: Values): Long
    /** The last of the [values] receives the result, as in [drawInto]. */
    external fun runInto(kernel: Handle, values: Values)
    external fun drawInto(kernel: Handle, values: Values)
    external fun check(kernel: Handle, arguments: Values)
    external fun setConstant(kernel: Handle, name: String, value: Values)
    external fun setOutput(kernel: Handle, size: IntArray)
    external fun setSeed(kernel: Handle, seed: Long)
    external fun region(kernel: Handle, origin: IntArray, size: IntArray): Long
    external fun fallbackReason(kernel: Handle): PercellException?

    /** 1 if it is a picture, and then its shape. */
    external fun describe(buffer: Handle): IntArray
    external fun awaitBuffer(buffer: Handle)
    /** The native name of [Buffer.exactType] if [exact], and else of [Buffer.resultType]. */
    external fun resultType(buffer: Handle, exact: Boolean): String
    external fun readNumbers(buffer: Handle, result: Values)
    external fun readPicture(buffer: Handle, result: Values)
    external fun mapped(buffer: Handle, function: String): Long
    external fun reduce(buffer: Handle, reduction: Int): Double
    external fun reduceRows(buffer: Handle, reduction: Int): Long

    external fun start(kernel: Handle, arguments: Values): Long
    external fun awaitTask(task: Handle, nanoseconds: Long): Boolean
    external fun result(task: Handle): Long
    external fun progress(task: Handle): Double
    external fun cancel(task: Handle)
}

/** A native object. If nobody closes it, it is freed after it has been collected. */
internal class Handle(@JvmField val id: Long) {
    private val owner = Owner(this)

    init {
        owners.add(owner)
        // `Cleaner` needs Android 13, and this needs no thread.
        generateSequence { collected.poll() as Owner? }.forEach(Owner::free)
    }

    fun close() = owner.free()

    private class Owner(handle: Handle) : PhantomReference<Handle>(handle, collected) {
        private val id = handle.id

        fun free() {
            if (owners.remove(this)) Native.free(id)
        }
    }

    private companion object {
        val collected = ReferenceQueue<Handle>()
        val owners: MutableSet<Owner> = ConcurrentHashMap.newKeySet()
    }
}

/** The constant that Rust calls [name], such as `LOOP_LIMIT` for `LoopLimit`. */
internal fun <T : Any> List<T>.named(name: String): T? = find { "$it".replace("_", "").equals(name, ignoreCase = true) }

internal fun sizes(what: String, sizes: IntArray): IntArray =
    sizes.copyOf().also { copy -> require(copy.all { it >= 0 }) { "$what ${copy.asList()} is negative" } }
