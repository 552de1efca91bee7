"""Every failure reaches the client in one shape: a code for programs, a sentence for people."""

from http import HTTPStatus

from fastapi import Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from pydantic import BaseModel
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

from unshade.errors import MissingExtraError, ModelError, NoFaceError, OptionError, UnshadeError


class Failure(BaseModel):
    error: str
    detail: str


class Refusal(Exception):
    """A request that the server will not carry out."""

    def __init__(self, status: int, code: str, detail: str) -> None:
        super().__init__(detail)
        self.status, self.code = status, code


_KINDS: dict[type[Exception], tuple[int, str]] = {  # the first that fits
    OptionError: (400, "bad_option"),
    ClientDisconnect: (400, "bad_request"),
    NoFaceError: (422, "no_face"),
    MissingExtraError: (501, "missing_extra"),
    ModelError: (500, "model"),
    UnshadeError: (422, "bad_photo"),
}
HANDLED = (Refusal, RequestValidationError, HTTPException, *_KINDS, Exception)


def describe(error: Exception) -> tuple[int, Failure]:
    """The HTTP status and the body for an error."""
    if isinstance(error, Refusal):
        return error.status, Failure(error=error.code, detail=str(error))
    if isinstance(error, RequestValidationError):
        faults = (f"{fault['loc'][1]}: {fault['msg']}" for fault in error.errors())
        return 400, Failure(error="bad_option", detail="; ".join(faults))
    if isinstance(error, HTTPException):
        code = HTTPStatus(error.status_code).name.lower()
        return error.status_code, Failure(error=code, detail=error.detail)
    for kind, (status, code) in _KINDS.items():
        if isinstance(error, kind):
            return status, Failure(error=code, detail=str(error))
    detail = f"Something went wrong ({type(error).__name__}). The server's terminal says more."
    return 500, Failure(error="internal", detail=detail)


async def answer(_: Request, error: Exception) -> JSONResponse:
    status, failure = describe(error)
    return JSONResponse(failure.model_dump(), status, {"Retry-After": "1"} if status == 503 else {})
