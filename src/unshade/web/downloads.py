"""A result as a file to download, under a name that is only ever text."""

import json
import re
from pathlib import PurePosixPath
from urllib.parse import quote

from fastapi import Response

from unshade.photo import Photo, encode
from unshade.photo.writing import Encoded
from unshade.web.outcomes import Result

_LONGEST_STEM = 200  # bytes; most file systems stop at 255


def plain_name(name: str) -> str:
    """A client's file name without its folders and without characters that do not print."""
    last = re.split(r"[/\\]", name)[-1]
    return "".join(filter(str.isprintable, last)) or "photo"


def as_file(photo: Photo, name: str, format: str | None) -> tuple[str, Encoded]:
    """The name and the contents of the result of the photo called `name`."""
    encoded = encode(photo, format)
    stem = PurePosixPath(name).stem.encode()[:_LONGEST_STEM].decode(errors="ignore")
    return f"{stem}-unshaded{encoded.suffix}", encoded


def download(result: Result, name: str, format: str | None) -> Response:
    name, encoded = as_file(result.photo, name, format)
    fallback = re.sub(r"[^\w .-]", "_", name, flags=re.ASCII)  # for clients without RFC 6266
    names = f"filename=\"{fallback}\"; filename*=UTF-8''{quote(name, safe='')}"
    headers = {"Content-Disposition": f"attachment; {names}", **result.outcome.headers()}
    if encoded.notes:
        headers["Unshade-Notes"] = json.dumps(encoded.notes)
    return Response(encoded.data, media_type=encoded.media_type, headers=headers)
