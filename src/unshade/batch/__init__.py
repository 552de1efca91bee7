"""Many photos at once: `plan` says where each result goes, and `run` makes them.

`plan_check` and `check` do the same for photos that are only to be looked at.
"""

from unshade.batch.checking import check
from unshade.batch.jobs import BatchSettings, Job, Outcome
from unshade.batch.planning import plan, plan_check
from unshade.batch.report import to_json
from unshade.batch.running import run

__all__ = ["BatchSettings", "Job", "Outcome", "check", "plan", "plan_check", "run", "to_json"]
