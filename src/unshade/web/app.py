"""The routes. Work on pixels runs in a queue's threads, so the server always answers."""

import functools
import mimetypes
from dataclasses import replace
from importlib.metadata import version
from pathlib import Path
from typing import Annotated, Any

import cv2
import numpy as np
from fastapi import APIRouter, FastAPI, Query, Request, Response
from fastapi.staticfiles import StaticFiles

from unshade.api import estimating
from unshade.options import parse_box
from unshade.photo import FORMATS, Photo, read
from unshade.web import failures, info, queries
from unshade.web.archive_routes import archive_routes
from unshade.web.archives import Archives
from unshade.web.downloads import download, plain_name
from unshade.web.guard import Guard
from unshade.web.jobs import Job
from unshade.web.limits import Limits
from unshade.web.outcomes import result_of
from unshade.web.photo_store import OpenPhoto, PhotoStatus, PhotoStore
from unshade.web.previews import preview
from unshade.web.uploads import read_body, read_upload
from unshade.web.work_queue import WorkQueue

_FILE = {"type": "string", "format": "binary"}
_RAW = {"application/octet-stream": {"schema": _FILE}}
_FORM = {"type": "object", "required": ["photo"], "properties": {"photo": _FILE, "mask": _FILE}}
_PICTURE: dict[int | str, dict[str, Any]] = {200: {"content": {"image/*": {"schema": _FILE}}}}


def _body(content: dict[str, Any], *, required: bool = True) -> dict[str, Any]:
    """OpenAPI for a body that we read ourselves, since FastAPI would spool it to disk."""
    return {"requestBody": {"required": required, "content": content}}


def create_app(limits: Limits, *, device: str = "cpu") -> FastAPI:
    store, archives = PhotoStore(limits), Archives(limits)
    # The slow method has its own queue, so that it never holds up the rest.
    quick = WorkQueue(threads=min(4, cv2.getNumberOfCPUs()), length=limits.queue)
    queues = {"fast": quick, "invert": WorkQueue(threads=1, length=limits.queue)}
    routes = APIRouter(prefix="/api", responses={"default": {"model": failures.Failure}})
    routes.include_router(archive_routes(archives, store, quick))

    @routes.get("/info", name="info")
    async def describe() -> info.Info:
        """The server's version, limits and load, and its tasks and their options."""
        return info.Info(
            version=app.version,
            formats=list(FORMATS),
            max_upload_megabytes=limits.upload,
            open_photos=len(store),
            tasks=info.tasks(),
            controls=info.controls(),
        )

    @routes.post("/photos", status_code=201, openapi_extra=_body(_RAW))
    async def open_photo(
        request: Request, query: Annotated[queries.NameQuery, Query()]
    ) -> PhotoStatus:
        """Hold a photo in memory, to run jobs on."""
        name = plain_name(query.name)
        with quick.place():
            data = await read_body(request, limits.upload)
            opened = await quick.run_for(request, lambda: OpenPhoto.of(data, name))
        store.add(opened)
        return opened.status()

    @routes.get("/photos/{id}")
    async def status(id: str, query: Annotated[queries.WaitQuery, Query()]) -> PhotoStatus:
        """The photo's size, and its job's progress and faces."""
        opened = store.get(id)
        if opened.job:
            await opened.job.wait(query.wait)
        return opened.status()

    @routes.delete("/photos/{id}", status_code=204)
    async def close_photo(id: str) -> None:
        """Forget the photo and cancel its job."""
        store.close(id)

    @routes.post("/photos/{id}/job", status_code=202, openapi_extra=_body(_RAW, required=False))
    async def start_job(
        request: Request, id: str, query: Annotated[queries.JobQuery, Query()]
    ) -> PhotoStatus:
        """Start a job in place of the last. A body is a mask: white is the part to fix."""
        recipe = query.recipe(device)
        with quick.place():
            recipe = replace(recipe, mask=await read_body(request, limits.upload) or None)
        opened = store.get(id)
        # A result that is kept must not wait behind another photo's slow work.
        queue = quick if opened.slow.has(recipe) else queues[recipe.options.method]
        job = Job(queue, functools.partial(opened.slow.estimate, recipe, opened.photo))
        if opened.job:
            opened.job.cancel()
        opened.job = job
        await opened.job.wait(query.wait)
        return opened.status()

    @routes.delete("/photos/{id}/job")
    async def cancel_job(id: str) -> PhotoStatus:
        """Cancel the job, unless it has ended."""
        opened = store.get(id)
        opened.started().cancel()
        return opened.status()

    @routes.get("/photos/{id}/result", response_class=Response, responses=_PICTURE)
    async def result(
        request: Request, id: str, query: Annotated[queries.ResultQuery, Query()]
    ) -> Response:
        """The job's result at full size, with the photo's metadata."""
        opened = store.get(id)
        job = opened.started()

        def work() -> Response:
            made = job.result(query.strength, query.face, query.skip)
            return download(made, opened.name, query.format)

        with quick.place():
            return await quick.run_for(request, work)

    @routes.get("/photos/{id}/preview", response_class=Response, responses=_PICTURE)
    async def show(
        request: Request, id: str, query: Annotated[queries.PreviewQuery, Query()]
    ) -> Response:
        """Part of the photo, the result or the mask, in 8-bit sRGB for a screen."""
        region = None if query.region is None else parse_box(query.region, "region")
        opened = store.get(id)

        def work() -> Response:
            picture: Photo | np.ndarray = opened.photo
            if query.layer == "after":
                picture = opened.started().result(query.strength, query.face, query.skip).photo
            elif query.layer == "mask":
                picture = opened.started().mask(query.face, query.skip)
            return preview(picture, region, query.side)

        with quick.place():
            return await quick.run_for(request, work)

    @routes.post(
        "/{task}",
        response_class=Response,
        responses=_PICTURE,
        openapi_extra=_body({**_RAW, "multipart/form-data": {"schema": _FORM}}),
    )
    async def remove(
        request: Request, task: queries.TaskName, query: Annotated[queries.RemoveQuery, Query()]
    ) -> Response:
        """A photo in, its result out. Nothing is kept, and hanging up cancels the work."""
        options = query.options(task, device)
        queue = queues[options.method]

        def work() -> Response:
            name = plain_name(query.name or upload.name)
            photo = read(upload.photo, name=name)
            progress = queue.stop_if_cancelled
            estimate = estimating.estimate(photo, options, mask=upload.mask, progress=progress)
            return download(result_of(estimate), name, query.format)

        with queue.place():
            upload = await read_upload(request, limits.upload)
            return await queue.run_for(request, work)

    app = FastAPI(
        title="unshade",
        version=version("unshade"),
        openapi_url="/api/openapi.json",
        docs_url=None,  # both documentation pages load their scripts from other sites
        redoc_url=None,
        exception_handlers=dict.fromkeys(failures.HANDLED, failures.answer),
    )
    app.state.lasting = [*queues.values(), archives]  # what the server stops before it ends
    app.include_router(routes)
    mimetypes.add_type("text/javascript", ".js")  # Windows may say text/plain, which never runs
    app.mount("/", StaticFiles(directory=Path(__file__).with_name("static"), html=True))
    app.add_middleware(Guard)
    return app
