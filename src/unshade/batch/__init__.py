"""Many photos at once: `plan` says where each result goes, and `run` makes them."""

from unshade.batch.jobs import BatchSettings, Job, Outcome
from unshade.batch.planning import plan
from unshade.batch.report import to_json
from unshade.batch.running import run

__all__ = ["BatchSettings", "Job", "Outcome", "plan", "run", "to_json"]
