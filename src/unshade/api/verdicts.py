"""What is told of a photo, and remembered for a rerun."""

from unshade.api.result import Estimate
from unshade.storage.record import Verdict


def verdict_on(found: Estimate) -> Verdict:
    """Its tasks and findings are those that change the photo, so none at a strength of 0."""
    if not found.strength:
        return Verdict(float(found.score))
    return Verdict(float(found.score), found.tasks, found.findings)
