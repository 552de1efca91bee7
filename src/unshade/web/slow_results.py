"""The slow method's latest estimates of one photo, kept so that none is computed twice."""

from dataclasses import fields, replace
from typing import Any

from unshade.api.result import Estimate
from unshade.photo import Photo
from unshade.tasks.fast import Progress
from unshade.web.recipes import Recipe

_KEPT = 4
_FULL_SIZE = ("photo", "within")


class SlowResults:
    """They hold nothing of the photo's size, so they can outlast it in little memory."""

    def __init__(self) -> None:
        self._kept: list[tuple[Recipe, dict[str, Any]]] = []

    def __bool__(self) -> bool:
        return bool(self._kept)

    def has(self, recipe: Recipe) -> bool:
        return self._find(recipe) is not None

    def estimate(self, recipe: Recipe, photo: Photo, progress: Progress) -> Estimate:
        """What the recipe gives, run only if it has to be."""
        if parts := self._find(recipe):
            kept = Estimate(photo=photo, within=recipe.mask_for(photo), **parts)
            kept, faces = replace(kept, strength=recipe.options.strength), recipe.faces
            return kept.only(faces) if faces else kept
        found = recipe.estimate(photo, progress)
        if recipe.is_slow:
            names = (field.name for field in fields(found) if field.name not in _FULL_SIZE)
            made = recipe, {name: getattr(found, name) for name in names}
            self._kept = [made, *self._kept][:_KEPT]  # a new list, since other threads read it
        return found

    def _find(self, recipe: Recipe) -> dict[str, Any] | None:
        return next((parts for known, parts in self._kept if known.covers(recipe)), None)
