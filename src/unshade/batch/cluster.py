"""Doing jobs on a Ray cluster. Photos travel as bytes, so the machines need no shared disk."""

import logging
import os
import signal
import site
import socket
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from types import ModuleType
from urllib.parse import urlsplit

from unshade.api import estimating
from unshade.batch.jobs import (
    BatchSettings,
    Corrected,
    Job,
    Outcome,
    Worker,
    check_networks,
    correct,
    describe,
)
from unshade.errors import UnshadeError, needs_extra
from unshade.models import downloads
from unshade.storage.files import real
from unshade.tasks.fast import Progress

_RETRIES = 3  # after a worker or its machine dies
_MOST_IN_FLIGHT = 256


@contextmanager
def connect(address: str, settings: BatchSettings) -> Iterator[tuple[Worker, int]]:
    """A worker that sends its job to the cluster, and how many jobs to have there at once."""
    options = settings.options
    if address == "local":
        estimating.load(options)  # fetches models while pip can still find the user's settings
    with joined(address) as ray:
        resource = "GPU" if options.device.startswith("cuda") else "CPU"
        if not (slots := int(ray.cluster_resources().get(resource, 0))):
            raise UnshadeError(f"the Ray cluster at {address} has no {resource}")
        # Without max_calls=0, Ray ends a GPU worker after each task, and its model with it.
        remote = ray.remote(num_gpus=int(resource == "GPU"), max_calls=0, max_retries=_RETRIES)
        if problem := ray.get(remote(_check).remote(settings)):
            raise UnshadeError(f"on the Ray cluster: {problem}")
        task = remote(_correct)

        def worker(job: Job, settings: BatchSettings, progress: Progress) -> Corrected:
            pending = task.remote(job, job.data or job.source.read_bytes(), settings)
            while not ray.wait([pending], timeout=0.2)[0]:
                progress("on the cluster", 0)  # raises when the batch is stopped
            return ray.get(pending)

        yield worker, min(2 * slots, _MOST_IN_FLIGHT)


@contextmanager
def joined(address: str) -> Iterator[ModuleType]:
    """Ray, connected to the cluster at `address`; "local" starts one on this machine."""
    with _private_environment() if address == "local" else nullcontext():
        with needs_extra("ray", "--ray"):
            import ray
        try:
            if (url := urlsplit("//" + address.removeprefix("ray://"))).port:
                # Ray itself would go on trying a wrong address for many minutes.
                socket.create_connection((url.hostname, url.port), timeout=10).close()
            on_sigterm = signal.getsignal(signal.SIGTERM)
            ray.init(
                address, include_dashboard=False, logging_level=logging.ERROR, log_to_driver=False
            )
            signal.signal(signal.SIGTERM, on_sigterm)  # Ray puts its own handler in our place
        except (OSError, ValueError, RuntimeError) as error:
            raise UnshadeError(f"cannot join the Ray cluster at {address}: {error}") from error
        try:
            yield ray
        except ray.exceptions.RayError as error:
            raise UnshadeError(f"on the Ray cluster: {error}") from error
        finally:
            ray.shutdown()


@contextmanager
def _private_environment() -> Iterator[None]:
    """Make a cluster that we start listen on loopback, and contact nobody."""
    before = os.environ.copy()
    with tempfile.TemporaryDirectory(prefix="unshade-") as home:
        # Without this file in the home folder, Ray asks the cloud providers' metadata services
        # where it is running, even with usage reports off.
        Path(home, "ray_bootstrap_config.yaml").write_text("provider: {type: local}")
        os.environ.update(
            UNSHADE_MODELS=str(real(downloads.folder())),
            PYTHONUSERBASE=site.getuserbase(),
            HOME=home,
            USERPROFILE=home,
            RAY_USAGE_STATS_ENABLED="0",
            RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER="0",  # on any system, this means loopback only
        )
        try:
            yield
        finally:
            os.environ.clear()
            os.environ.update(before)


def _check(settings: BatchSettings) -> str | None:
    try:
        estimating.load(settings.options)
        check_networks(settings)
    except UnshadeError as error:
        return str(error)
    return None


def _correct(job: Job, data: bytes, settings: BatchSettings) -> Corrected:
    """On a worker, which writes nothing."""
    try:
        return correct(job, settings, data=data)
    except Exception as error:
        return Corrected(Outcome(job, "failed", describe(error)))
