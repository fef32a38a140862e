"""Pictures made fit for the web and for a model: upright, no larger than needed, and without location data."""

import io
import posixpath
import warnings
from dataclasses import dataclass

from PIL import Image, ImageOps

from nightdesk.errors import InputError

# The formats that browsers show, by the endings of their files. A picture in another is converted.
WEB_FORMATS = {".jpg": "JPEG", ".jpeg": "JPEG", ".png": "PNG", ".gif": "GIF", ".webp": "WEBP", ".avif": "AVIF"}
SUFFIXES = (*WEB_FORMATS, ".heic", ".heif", ".tif", ".tiff", ".bmp")
MAX_PIXELS = 80_000_000
WEB_SIDE, PREVIEW_SIDE = 1600, 640
TALLEST = 4 * WEB_SIDE  # A screenshot of a long page has to stay legible.
# These say how to draw a picture. Anything else in a file may say where it was taken, or by whom.
HARMLESS = {
    *("icc_profile", "dpi", "gamma", "srgb", "chromaticity", "aspect", "transparency", "background", "interlace"),
    *("jfif", "jfif_version", "jfif_unit", "jfif_density", "progressive", "progression", "adobe", "adobe_transform"),
    *("version", "loop", "duration", "timestamp", "extension", "bbox", "blend", "disposal", "default_image"),
}


@dataclass(frozen=True)
class WebPicture:
    name: str
    content: bytes
    width: int
    height: int


def is_picture(name: str) -> bool:
    """Whether it is one in pixels, which a drawing in SVG is not."""
    return name.lower().endswith(SUFFIXES)


def for_the_web(name: str, content: bytes) -> WebPicture:
    """A picture that is fit already keeps its very bytes. Another may get a new ending to its name."""
    picture, (stem, suffix) = _opened(name, content), posixpath.splitext(name)
    wanted = WEB_FORMATS.get(suffix.lower())
    is_animated = wanted != "JPEG" and wanted is not None and getattr(picture, "is_animated", False)
    room = (WEB_SIDE, WEB_SIDE if max(picture.size) < 2 * min(picture.size) else TALLEST)
    fits = is_animated or (picture.width <= room[0] and picture.height <= room[1])
    if fits and picture.format == wanted and picture.info.keys() <= HARMLESS:
        return WebPicture(name, content, picture.width, picture.height)
    if wanted is None:
        name, wanted = (f"{stem}.png", "PNG") if picture.has_transparency_data else (f"{stem}.jpg", "JPEG")
    # A profile for print or for grey would be wrong for the colours as they are converted below.
    profile = picture.info.get("icc_profile") if picture.mode in ("RGB", "RGBA") else None
    if not is_animated:
        picture = _upright(picture, room)
        picture = _on(picture, "white") if wanted == "JPEG" else picture
    picture.info = {key: value for key, value in picture.info.items() if key in HARMLESS - {"icc_profile"}}
    picture.save(saved := io.BytesIO(), wanted, quality=85, icc_profile=profile, save_all=is_animated, comment=b"")
    return WebPicture(name, saved.getvalue(), picture.width, picture.height)


def preview(name: str, content: bytes) -> WebPicture:
    """A small JPEG, to show to a model. What is transparent is grey, so that a white logo and a black one both show."""
    picture = _upright(_opened(name, content), (PREVIEW_SIDE, PREVIEW_SIDE))
    _on(picture, "#a0a0a0").save(saved := io.BytesIO(), "JPEG", quality=80, comment=b"")
    return WebPicture(name, saved.getvalue(), picture.width, picture.height)


def _opened(name: str, content: bytes) -> Image.Image:
    if name.lower().endswith((".heic", ".heif")):
        from pi_heif import register_heif_opener

        register_heif_opener()
    too_large = f"{name} has more than the limit of {MAX_PIXELS // 10**6} megapixels; scale it down"
    try:
        with warnings.catch_warnings(action="ignore", category=Image.DecompressionBombWarning):
            picture = Image.open(io.BytesIO(content))
        if picture.width * picture.height > MAX_PIXELS:
            raise InputError(too_large)
        # A JPEG is much quicker to decode at a half or a quarter of its size. It is left too large to pass for fit,
        # and is left alone if it is long, or so nearly long that rounding could make it so.
        if (shrinking := max(picture.size) // (WEB_SIDE + 1)) > 1 and max(picture.size) < 1.9 * min(picture.size):
            picture.draft(None, (picture.width // shrinking, picture.height // shrinking))
        picture.load()
    except Image.DecompressionBombError:
        raise InputError(too_large) from None
    except (OSError, SyntaxError, ValueError, EOFError):
        raise InputError(f"{name} is damaged, or is not a picture") from None
    return picture


def _upright(picture: Image.Image, room: tuple[int, int]) -> Image.Image:
    picture = ImageOps.exif_transpose(picture)
    if picture.mode.startswith("I"):  # Converting 16-bit grey would clip it to white.
        picture = picture.point(lambda value: value / 256)
    picture = picture.convert("RGBA" if picture.has_transparency_data else "RGB")
    picture.thumbnail(room, Image.Resampling.LANCZOS)
    return picture


def _on(picture: Image.Image, colour: str) -> Image.Image:
    return Image.alpha_composite(Image.new("RGBA", picture.size, colour), picture.convert("RGBA")).convert("RGB")
