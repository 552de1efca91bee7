"""Scoring results against their truth."""

from unshade.evaluation import metrics
from unshade.evaluation.report import Report, Scored
from unshade.evaluation.scoring import evaluate

__all__ = ["Report", "Scored", "evaluate", "metrics"]
