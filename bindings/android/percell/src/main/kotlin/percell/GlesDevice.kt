package percell

/**
 * A device on the app's own OpenGL ES context, which shares textures with it.
 *
 * It works only on the thread that adopted it, and its [Task]s advance only when that thread asks
 * about them. Every call puts the context's state back. While the context is not current, or once it is lost, calls throw
 * [PercellException.Kind.DEVICE_LOST].
 */
public class GlesDevice private constructor(id: Long) : Device(id) {
    /**
     * The app's texture as an argument, without a copy. It stays the app's, and must outlive the
     * buffer. Each run reads what it holds then.
     */
    public fun importTexture(texture: Texture): Buffer =
        with(texture) { Buffer(Native.importTexture(handle, name, width, height, format.code)) }

    /** The texture that holds a result. Sample it until the buffer is closed, and never change it. */
    public fun exportTexture(buffer: Buffer): Texture {
        val (name, width, height, format) = Native.exportTexture(handle, buffer.handle)
        return Texture(name, width, height, Texture.Format.of(format))
    }

    /** Waits for the runs so far, and frees the GL memory that is kept for further ones. */
    public fun trim(): Unit = Native.trim(handle)

    /** Adopts contexts. */
    public companion object {
        /** Adopts the context that is current on this thread, as `gles` or a tier such as `gles3`. */
        @JvmStatic
        @JvmOverloads
        public fun adopt(backend: String = "gles"): GlesDevice = GlesDevice(Native.adopt(backend))
    }
}

/** Level 0 of a `GL_TEXTURE_2D`. Row 0 is a picture's bottom row. */
public class Texture @JvmOverloads constructor(
    /** Its name in OpenGL ES. */
    public val name: Int,
    /** Its width in texels. */
    public val width: Int,
    /** Its height in texels. */
    public val height: Int,
    /** What they hold. */
    public val format: Format = Format.RGBA8,
) {
    init {
        sizes("the texture's size", intArrayOf(width, height))
    }

    /** What a texture's texels hold. Later versions may have more. */
    public class Format private constructor(private val name: String, internal val code: Int) {
        override fun toString(): String = name

        /** The formats. */
        public companion object {
            /** A pixel. It can be imported, as can the next two. */
            @JvmField public val RGBA8: Format = Format("RGBA8", 0)

            /** A float, or `LUMINANCE` of type `FLOAT`. */
            @JvmField public val R32F: Format = Format("R32F", 1)

            /** Up to four floats. */
            @JvmField public val RGBA32F: Format = Format("RGBA32F", 2)

            /** A float's bits, for `uintBitsToFloat`. */
            @JvmField public val R32UI: Format = Format("R32UI", 3)

            /** The bits of two floats. */
            @JvmField public val RG32UI: Format = Format("RG32UI", 4)

            /** The bits of three or four. */
            @JvmField public val RGBA32UI: Format = Format("RGBA32UI", 5)

            /** A float's four bytes, with the least significant in red. */
            @JvmField public val PACKED_RGBA8: Format = Format("PACKED_RGBA8", 6)

            internal fun of(code: Int) = listOf(RGBA8, R32F, RGBA32F, R32UI, RG32UI, RGBA32UI, PACKED_RGBA8)[code]
        }
    }
}
