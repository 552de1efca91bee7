"""The routes that gather jobs' results into one ZIP."""

from typing import Annotated, Any

from fastapi import APIRouter, Query, Request, Response
from pydantic import BaseModel, Field

from unshade.web import queries
from unshade.web.archives import Archives, Download
from unshade.web.downloads import as_file
from unshade.web.photo_store import PhotoStore
from unshade.web.work_queue import WorkQueue

_ZIP: dict[int | str, dict[str, Any]] = {200: {"content": {"application/zip": {}}}}


class ArchiveStatus(BaseModel):
    id: str


class Entry(BaseModel):
    name: str = Field(description="In the archive")
    tasks: list[str] = Field(description="Those that changed the photo")
    notes: list[str] = Field(description="What the file could not keep")


def archive_routes(archives: Archives, store: PhotoStore, queue: WorkQueue) -> APIRouter:
    routes = APIRouter(prefix="/archives")

    @routes.post("", status_code=201)
    async def open_archive() -> ArchiveStatus:
        """Start a ZIP."""
        return ArchiveStatus(id=archives.create().id)

    @routes.get("/{id}", response_class=Response, responses=_ZIP)
    async def download_archive(id: str) -> Response:
        """The ZIP, sent as it is filled. It can be fetched once."""
        return Download(archives, id)

    @routes.post("/{id}/photos/{photo}")
    async def add_result(
        request: Request, id: str, photo: str, query: Annotated[queries.ResultQuery, Query()]
    ) -> Entry:
        """Add the result of an open photo's job."""
        archive, opened = archives.get(id), store.get(photo)
        job = opened.started()

        def work() -> Entry:
            result = job.result(query.strength, query.face, query.skip)
            name, encoded = as_file(result.photo, opened.name, query.format)
            name = archive.add(name, encoded.data)
            return Entry(name=name, tasks=result.outcome.tasks, notes=list(encoded.notes))

        with queue.place():
            async with archive.turn():
                return await queue.run_for(request, work)

    @routes.post("/{id}/end", status_code=204)
    async def end_archive(id: str) -> None:
        """Complete the ZIP, which ends its download."""
        archive = archives.get(id)
        async with archive.turn():
            archive.end()

    @routes.delete("/{id}", status_code=204)
    async def abandon_archive(id: str) -> None:
        """Forget the ZIP. Its download fails."""
        archives.close(id)

    return routes
