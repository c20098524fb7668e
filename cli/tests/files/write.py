"""Writes the test files in this folder with NumPy and Pillow, which no test itself needs.

A file named same-NAME.FORM.EXT must read as what NAME.json holds: the array that was saved, or the
RGBA bytes that Pillow reads back. One named bad-*.EXT must be refused.
"""
import io
import json
import struct
import zlib
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps

HERE = Path(__file__).parent


def save(name, contents):
    (HERE / name).write_bytes(contents)


def expect(name, array):
    save(f"{name}.json", json.dumps(array.tolist(), separators=(",", ":")).encode() + b"\n")


def npy(array, version=None):
    out = io.BytesIO()
    np.lib.format.write_array(out, array, version)
    return out.getvalue()


def arrays():
    counts = np.arange(24).reshape(2, 3, 4) * 5
    for name, array, types in [
        ("counts", counts, "u1 <u2 >u2 <u4 >u4 <u8 >u8"),
        ("signed", counts - 60, "i1 <i2 >i2 <i4 >i4 <i8 >i8"),
        ("halves", (counts - 60) / 2, "<f2 >f2 <f4 >f4 <f8 >f8"),
        ("truths", counts % 3 // 2, "b1"),
    ]:
        expect(name, array)
        for type in types.split():
            form = type.replace("<", "little-").replace(">", "big-")
            save(f"same-{name}.{form}.npy", npy(array.astype(type)))
    clean = npy(counts.astype("u1"))
    save("same-counts.fortran.npy", npy(np.asfortranarray(counts.astype(">i2"))))
    save("same-counts.version-2.npy", npy(counts.astype("u1"), (2, 0)))
    save("same-counts.version-3.npy", npy(counts.astype("u1"), (3, 0)))
    save("same-counts.python-2.npy", clean.replace(b"(2, 3, 4), }   ", b"(2L, 3L, 4L), }"))

    save("bad-complex.npy", npy(np.ones(2, complex)))
    save("bad-long-double.npy", npy(np.ones(2, np.longdouble)))
    save("bad-objects.npy", npy(np.array([[1], [2, 3]], object)))
    save("bad-records.npy", npy(np.zeros(2, "f4,i4")))
    save("bad-strings.npy", npy(np.array(["a"])))
    save("bad-wide.npy", npy(np.array([(1 << 53) + 1])))
    save("bad-cut.npy", clean[:-1])
    save("bad-longer.npy", clean + clean)
    save("bad-shape.npy", clean.replace(b"(2, 3, 4), }" + b" " * 19, b"(4294967296, 4294967296, 24), }"))
    save("bad-header-length.npy", b"\x93NUMPY\x02\x00\xff\xff\xff\xff" + clean[10:])


def encoded(picture, format, **options):
    out = io.BytesIO()
    picture.save(out, format, **options)
    return out.getvalue()


def chunk(kind, body):
    return struct.pack(">I", len(body)) + kind + body + struct.pack(">I", zlib.crc32(kind + body))


def png(width, height, depth, colour, rows, interlaced=0):
    """What Pillow reads but doesn't write."""
    header = struct.pack(">IIBBBBB", width, height, depth, colour, 0, 0, interlaced)
    data = zlib.compress(b"".join(b"\0" + row.tobytes() for row in rows))
    return b"\x89PNG\r\n\x1a\n" + chunk(b"IHDR", header) + chunk(b"IDAT", data) + chunk(b"IEND", b"")


def turned(orientation):
    exif = Image.Exif()
    exif[0x0112] = orientation
    return exif


def pictures():
    def add(name, form, contents):
        expect(name, np.asarray(ImageOps.exif_transpose(Image.open(io.BytesIO(contents))).convert("RGBA")))
        save(f"same-{name}.{form}", contents)

    y, x = np.mgrid[:6, :10]
    pixels = np.stack([40 + 9 * x, 60 + 11 * y, 200 - 5 * x - 7 * y, 255 - 4 * x * y], -1).astype("u1")
    alpha = Image.fromarray(pixels)
    colour, grey = alpha.convert("RGB"), alpha.convert("L")

    add("alpha", "png", encoded(alpha, "PNG"))
    add("grey-alpha", "png", encoded(alpha.convert("LA"), "PNG"))
    add("palette", "png", encoded(colour.quantize(7), "PNG"))
    add("palette-alpha", "png", encoded(alpha.quantize(40), "PNG"))
    add("one-bit", "png", encoded(grey.convert("1"), "PNG"))
    add("colour-key", "png", encoded(colour, "PNG", transparency=(40, 60, 200)))
    add("turned", "png", encoded(colour, "PNG", exif=turned(6)))
    add("grey", "png", encoded(grey, "PNG"))
    save("same-grey.16-bit.png", encoded(Image.fromarray(np.asarray(grey).astype("u2") * 257), "PNG"))
    add("alpha", "16-bit.png", png(10, 6, 16, 6, (pixels.astype("u2") * 257).astype(">u2")))
    adam7 = [(0, 0, 8, 8), (0, 4, 8, 8), (4, 0, 8, 4), (0, 2, 4, 4), (2, 0, 4, 2), (0, 1, 2, 2), (1, 0, 2, 1)]
    add("alpha", "interlaced.png", png(10, 6, 8, 6, [r for y, x, h, w in adam7 for r in pixels[y::h, x::w]], 1))

    best = dict(quality=95, optimize=True)
    photo = encoded(colour, "JPEG", **best)
    progressive = encoded(colour, "JPEG", progressive=True, **best)
    add("photo", "jpg", photo)
    add("photo", "progressive.JPEG", progressive)
    add("photo", "with-a-trailer.jpg", photo + b"a phone's video")
    add("photo", "misnamed.png", photo)
    add("photo-grey", "jpg", encoded(grey, "JPEG", **best))
    add("photo-grey", "progressive.jpg", encoded(grey, "JPEG", progressive=True, **best))
    add("photo-cmyk", "jpg", encoded(colour.convert("CMYK"), "JPEG", **best))
    add("photo-rgb", "jpg", encoded(colour, "JPEG", keep_rgb=True, **best))
    for orientation in [3, 5, 6, 8]:
        add(f"photo-turned-{orientation}", "jpg", encoded(colour, "JPEG", exif=turned(orientation), **best))

    def resized(jpeg, marker, side):
        at = jpeg.index(marker) + 5
        return jpeg[:at] + struct.pack(">HH", side, side) + jpeg[at + 4 :]

    save("bad-cut.png", encoded(alpha, "PNG")[:-30])
    save("bad-size.png", png(100_000, 100_000, 8, 6, pixels))
    save("bad-rows.png", png(10, 60, 8, 6, pixels))
    save("bad-bomb.png", png(12_000, 12_000, 1, 0, np.zeros((12_000, 1500), "u1")))
    save("bad-gif.png", encoded(colour, "GIF"))
    save("bad-cut.jpg", photo[:-20])
    save("bad-cut-progressive.jpg", progressive[:-60])
    save("bad-size.jpg", resized(photo, b"\xff\xc0", 65_000))
    save("bad-rows.jpg", resized(photo, b"\xff\xc0", 200))
    save("bad-rows-progressive.jpg", resized(progressive, b"\xff\xc2", 200))


arrays()
pictures()
