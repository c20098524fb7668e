package percell

/**
 * A device on the app's own OpenGL ES context, which shares textures with it.
 *
 * It works only on the thread that adopted it, so it can't start a [Task]. Every call puts the
 * context's state back. While the context is not current, or once it is lost, calls throw
 * [PercellException.Kind.DEVICE_LOST].
 */
public class GlesDevice private constructor(id: Long) : Device(id) {
    /**
     * The app's texture as an argument, without a copy. It stays the app's, and must outlive the
     * buffer. Each run reads what it holds then.
     */
    public fun importTexture(texture: Texture): Buffer =
        with(texture) { Buffer(Native.importTexture(handle, name, width, height, format.ordinal)) }

    /** The texture that holds a result. Sample it until the buffer is closed, and never change it. */
    public fun exportTexture(buffer: Buffer): Texture {
        val (name, width, height, format) = Native.exportTexture(handle, buffer.handle)
        return Texture(name, width, height, Texture.Format.entries[format])
    }

    /** Waits for the runs so far, and frees the GL memory that is kept for further ones. */
    public fun trim(): Unit = Native.trim(handle)

    public companion object {
        /** Adopts the context that is current on this thread, as `gles` or a tier such as `gles3`. */
        @JvmStatic
        @JvmOverloads
        public fun adopt(backend: String = "gles"): GlesDevice = GlesDevice(Native.adopt(backend))
    }
}

/** Level 0 of a `GL_TEXTURE_2D`. Row 0 is a picture's bottom row. */
public class Texture(
    public val name: Int,
    public val width: Int,
    public val height: Int,
    public val format: Format = Format.RGBA8,
) {
    init {
        sizes("the texture's size", intArrayOf(width, height))
    }

    /** The first three can be imported. The others hold the bits or the bytes of a result's floats. */
    public enum class Format { RGBA8, R32F, RGBA32F, R32UI, RG32UI, RGBA32UI, PACKED_RGBA8 }
}
