"""Request bodies, read into memory only and never past a limit."""

from collections.abc import AsyncGenerator
from dataclasses import dataclass

import anyio
from fastapi import Request
from starlette.datastructures import UploadFile
from starlette.formparsers import MultiPartException, MultiPartParser

from unshade.web.failures import Refusal

_PATIENCE = 30  # seconds of silence, after which an upload loses its place in the queue
_FORM = "A form holds the file 'photo' and, if wanted, the file 'mask'; options go in the URL."


@dataclass(frozen=True)
class Upload:
    photo: bytes
    name: str = ""
    mask: bytes | None = None


class _MemoryForm(MultiPartParser):
    spool_max_size = 0  # never move a large file to disk


async def read_body(request: Request, megabytes: float) -> bytes:
    return b"".join([chunk async for chunk in _chunks(request, megabytes)])


async def read_upload(request: Request, megabytes: float) -> Upload:
    """A photo that is the whole body, or a form with a photo and perhaps a mask."""
    if not request.headers.get("content-type", "").lower().startswith("multipart/form-data"):
        return Upload(await read_body(request, megabytes))
    parser = _MemoryForm(request.headers, _chunks(request, megabytes), max_files=2, max_fields=0)
    try:
        form = await parser.parse()
    except MultiPartException as error:
        raise Refusal(400, "bad_request", _FORM) from error
    files = {field: part for field, part in form.items() if isinstance(part, UploadFile)}
    try:
        if sorted(field for field, _ in form.multi_items()) not in (["photo"], ["mask", "photo"]):
            raise Refusal(400, "bad_request", _FORM)
        mask = await files["mask"].read() if "mask" in files else None
        return Upload(await files["photo"].read(), files["photo"].filename or "", mask)
    finally:
        await form.close()


async def _chunks(request: Request, megabytes: float) -> AsyncGenerator[bytes, None]:
    def check(size: int) -> None:
        if size > megabytes * 1e6:
            detail = f"The upload is over the limit of {megabytes:g} MB (see --max-upload)."
            raise Refusal(413, "too_large", detail)

    check(int(request.headers.get("content-length", 0)))
    stream, size = request.stream(), 0
    while True:
        with anyio.move_on_after(_PATIENCE) as silence:
            chunk = await anext(stream, b"")
        if silence.cancelled_caught:
            raise Refusal(408, "timeout", f"The upload stalled for {_PATIENCE} seconds.")
        if not chunk:
            return
        size += len(chunk)
        check(size)
        yield chunk
