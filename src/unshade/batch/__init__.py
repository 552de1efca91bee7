"""Many photos at once: `plan` says where each result goes, and `run` makes them."""

from unshade.batch.jobs import Job, Outcome, Settings
from unshade.batch.planning import plan
from unshade.batch.report import to_json
from unshade.batch.running import run

__all__ = ["Job", "Outcome", "Settings", "plan", "run", "to_json"]
