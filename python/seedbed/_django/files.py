"""Small real files for the new rows' file and image fields."""

import colorsys
import io
import random
from pathlib import PurePosixPath
from typing import Any

from django.core.files.base import ContentFile
from django.core.files.storage import FileSystemStorage
from django.db import models
from django.utils.text import slugify

from .rows import NewRows

SIDE = 480
PICTURES = {"png": "PNG", "jpg": "JPEG", "jpeg": "JPEG", "gif": "GIF", "webp": "WEBP"}


class Files:
    """As a context, it removes its files again after an error."""

    def __init__(self) -> None:
        self._saved: list[tuple[Any, str]] = []

    def __enter__(self) -> "Files":  # noqa: PYI034 (Python 3.10 has no Self)
        return self

    def __exit__(self, error: object, *_: object) -> None:
        for storage, name in self._saved if error else []:
            storage.delete(name)

    def add(self, new: NewRows) -> None:
        for field in new.open_fields():
            # The default storage is a lazy object, which isinstance sees through.
            if isinstance(field, models.FileField) and isinstance(field.storage, FileSystemStorage):
                for key in new.keys:
                    name = new.row(key).values_list(field.attname, flat=True).get()
                    if name:
                        new.row(key).update(**self._save(field, slugify(PurePosixPath(name).stem)[:30] or "file"))

    def _save(self, field: Any, stem: str) -> dict[str, Any]:
        is_image = isinstance(field, models.ImageField)
        allowed = next(
            (own.allowed_extensions for own in field._validators if hasattr(own, "allowed_extensions")), None
        )
        known = [*PICTURES] if is_image else ["txt", "csv", *PICTURES]
        extension = next((own for own in known if not allowed or own in allowed), None) or (allowed or known)[0]
        content = _picture(stem, PICTURES[extension]) if extension in PICTURES else f"{stem}\n".encode()
        name = field.storage.save(f"seedbed/{stem}.{extension}", ContentFile(content), max_length=field.max_length)
        self._saved.append((field.storage, name))
        sizes = [field.width_field, field.height_field] if is_image else []
        return {field.attname: name} | {own: SIDE for own in sizes if own}


def _picture(stem: str, kind: str) -> bytes:
    """A few shapes in one hue, which follow from the name."""
    # Django's image fields need Pillow themselves.
    from PIL import Image, ImageDraw

    dice = random.Random(stem)
    hue, tile = dice.random(), SIDE // 3

    def colour(lightness: float) -> tuple[int, ...]:
        return tuple(round(255 * own) for own in colorsys.hls_to_rgb(hue + dice.uniform(0, 0.08), lightness, 0.45))

    image, written = Image.new("RGB", (SIDE, SIDE), colour(0.92)), io.BytesIO()
    draw = ImageDraw.Draw(image)
    for left, top in ((x * tile, y * tile) for x in range(3) for y in range(3)):
        start, box = 90 * dice.randrange(4), (left, top, left + tile, top + tile)
        draw.pieslice(box, start, start + dice.choice([180, 270, 360]), colour(dice.uniform(0.35, 0.8)))
    image.save(written, kind)
    return written.getvalue()
