"""A result as a file to download, under a name that is only ever text."""

import json
import re
from pathlib import PurePosixPath
from urllib.parse import quote

from fastapi import Response

from unshade.photo import Photo, encode

_LONGEST_STEM = 200  # bytes; most file systems stop at 255


def plain_name(name: str) -> str:
    """A client's file name without its folders and without characters that do not print."""
    last = re.split(r"[/\\]", name)[-1]
    return "".join(filter(str.isprintable, last)) or "photo"


def download(photo: Photo, name: str, format: str | None) -> Response:
    encoded = encode(photo, format)
    stem = PurePosixPath(name).stem.encode()[:_LONGEST_STEM].decode(errors="ignore")
    name = f"{stem}-unshaded{encoded.suffix}"
    fallback = re.sub(r"[^\w .-]", "_", name, flags=re.ASCII)  # for clients without RFC 6266
    names = f"filename=\"{fallback}\"; filename*=UTF-8''{quote(name, safe='')}"
    headers = {"Content-Disposition": f"attachment; {names}"}
    if encoded.notes:
        headers["Unshade-Notes"] = json.dumps(encoded.notes)
    return Response(encoded.data, media_type=encoded.media_type, headers=headers)
