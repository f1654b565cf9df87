"""Merging what each frame holds: its paint, its review and its draft."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from ...labels.arrays import UNTOUCHED, VOID, Mask
from .. import codec
from ..document import Document
from ..paint_layers import PaintLayers
from ..records import Key, Role, new_id
from . import pixels
from .conflicts import Chooser, FrameView, Kind, Version
from .divergence import Divergence, Side
from .journal import WAS_PAINTED, Topic, pack_touches
from .translation import Translation


def _stored(mask: Mask) -> Callable[[], Mask]:
    """A mask that waits compressed, as a merge may have thousands."""
    data, (height, width) = codec.pack_labels(mask.astype(np.uint16)), mask.shape
    return lambda: codec.unpack_labels(data, (height, width)) > 0


def _unlike(one: FrameView, other: FrameView) -> Mask:
    numbers, other_numbers = (0 if view.objects is None else view.objects for view in (one, other))
    return np.asarray((one.labels != other.labels) | (numbers != other_numbers))


class FrameMerge:
    """One frame. `values` are the changes to our records."""

    def __init__(
        self,
        index: int,
        sides: Mapping[Side, Translation],
        divergence: Divergence,
        chooser: Chooser,
        document: Document,
    ) -> None:
        self._index, self._sides, self._divergence, self._chooser = index, sides, divergence, chooser
        self._document = document
        self._paint = {side: each.now.contents.paint.get(index) for side, each in sides.items()}
        self._reviews = {side: each.now.contents.reviews.get(index) for side, each in sides.items()}
        self.values: dict[Key, Any] = {}
        ids = {side: review and review.id for side, review in self._reviews.items()}
        self._same_review = ids[Side.OURS] == ids[Side.THEIRS]
        # The side whose review, or lack of one, stands. None if both have signed the frame off.
        self._reviewer = divergence.newer(Topic.REVIEW, ids[Side.OURS], ids[Side.THEIRS], index=index)
        if self._has_same_paint():
            self._settle_reviews(lambda: False)
        else:
            self._merge_paint()
        self._take_review()
        self._merge_drafts()

    def _has_same_paint(self) -> bool:
        """Whether the records tell so, without a pixel being read."""
        ours, theirs = self._paint.values()
        if not (ours and theirs):
            return ours is theirs
        own = self._sides[Side.OURS]
        rewritten = own.restored or own.renumbers(ours.objects) or own.reclasses(ours.objects)
        return (ours.stamp, ours.role) == (theirs.stamp, theirs.role) and not rewritten

    def _versions(self, texts: Mapping[Side, str]) -> dict[Side, Version]:
        records = {side: self._reviews[side] or self._paint[side] for side in Side}
        return {
            side: Version(texts[side], record.author if record else "", partial(self._sides[side].view, self._index))
            for side, record in records.items()
        }

    def _choose(self, kind: Kind, summary: str, texts: Mapping[Side, str], disputed: Mask) -> Side:
        index = self._index
        return self._chooser.choose(kind, (index,), summary, self._versions(texts), index, _stored(disputed))

    def _shown_differences(self) -> Mask:
        return _unlike(*(each.view(self._index) for each in self._sides.values()))

    def _settle_reviews(self, alters: Callable[[], bool]) -> Side | None:
        """Ask, if the merge `alters` the paint of a frame that one side signed off, or two signed off other labels."""
        if self._reviewer is None:
            if not (self._shown_differences().any() or alters()):
                self._reviewer = Side.OURS
                return None
        elif self._same_review or not self._reviews[self._reviewer] or not alters():
            return None
        standing = {side: self._reviews[side] and self._reviewer in (side, None) for side in Side}
        texts = {side: "reviewed" if standing[side] else "painted since, and not reviewed" for side in Side}
        summary = "The sign-off is for labels that the other side does not have"
        chosen = self._choose(Kind.REVIEW, summary, texts, self._shown_differences())
        self._divergence.settle(Topic.REVIEW, index=self._index)
        self._reviewer = chosen
        if not standing[chosen]:
            self._reviews[chosen] = None
        return chosen

    def _merge_paint(self) -> None:
        index, divergence = self._index, self._divergence
        layers = {side: each.layers(index) for side, each in self._sides.items()}
        ours, theirs = layers[Side.OURS], layers[Side.THEIRS]
        touches = {side: divergence.touches(side, index) for side in Side}
        taken, disputed = pixels.compare(layers, touches, {side: each.restored for side, each in self._sides.items()})
        merged = pixels.combined(ours, theirs, taken)
        role = self._role(layers, merged)
        shown = pixels.shown(disputed, merged, any(each.now.is_keyframe(index) for each in self._sides.values()))

        def alters() -> bool:
            side = self._reviewer or Side.OURS
            return bool(shown.any()) or not self._is_like(side, layers[side], merged, role)

        whole = None  # the side whose paint is taken as it is
        if chosen := self._settle_reviews(alters):
            whole = chosen if self._reviews[chosen] else None
        elif remover := self._remover():
            texts = {remover: "deleted", remover.other: "painted on since"}
            summary = "One side deleted the keyframe, and the other changed it"
            whole = chosen = self._choose(Kind.KEYFRAME, summary, texts, self._shown_differences())
        elif shown.any():
            texts = {side: self._described(each, shown) for side, each in layers.items()}
            chosen = self._choose(Kind.PAINT, f"Both sides changed {int(shown.sum()):,} pixels", texts, shown)
        if chosen:
            contested = pixels.differences(ours, theirs) if whole else disputed
            divergence.settle(Topic.PAINT, index=index, pixels=pack_touches(contested * np.uint8(WAS_PAINTED)))
            merged = pixels.combined(ours, theirs, taken | (disputed & (chosen is Side.THEIRS)))
            role = self._role(layers, merged)
        if whole:
            merged, role = layers[whole], paint.role if (paint := self._paint[whole]) else None
            divergence.settle(Topic.ROLE, index=index)
        self._store_paint(layers, merged, role)

    def _described(self, layers: PaintLayers, where: Mask) -> str:
        """What a side has on these pixels, the most first."""
        labels = np.where(layers.strokes == UNTOUCHED, layers.accepted, layers.strokes)[where]  # type: ignore[arg-type]
        ids, areas = np.unique(labels, return_counts=True)
        class_list = self._sides[Side.OURS].class_list
        return ", ".join("erased" if i == VOID else class_list.by_id(i).name for i in ids[np.argsort(-areas)[:3]])

    def _has_deleted(self, side: Side) -> bool:
        """Whether the side removed all of the paint that both once had."""
        changes = self._divergence.paint_changes(side, self._index)
        return not self._paint[side] and any(not entry.after for entry in changes) and bool(changes[0].before)

    def _remover(self) -> Side | None:
        """The side that deleted a keyframe on which the other went on working."""
        for side in filter(self._has_deleted, Side):
            if (kept := self._paint[side.other]) and kept.role is Role.KEYFRAME:
                return side if self._divergence.paint_changes(side.other, self._index) else None
        return None

    def _role(self, layers: Mapping[Side, PaintLayers], merged: PaintLayers) -> Role | None:
        """That of the side that changed it, or else the one that says most. None if no paint remains."""
        index, roles = self._index, {side: paint.role for side, paint in self._paint.items() if paint}
        if pixels.is_blank(merged):  # a keyframe may be all void on purpose
            removed = any(not self._paint[side] and self._divergence.paint_changes(side, index) for side in Side)
            if removed or not any(pixels.is_blank(layers[side]) for side in roles):
                return None
        changed = [side for side in roles if self._divergence.changed(side, Topic.ROLE, index=index)]
        begun = [side for side in roles if any(not e.before for e in self._divergence.paint_changes(side, index))]
        if len(deciding := {*changed, *begun}) == 1:
            return roles[deciding.pop()]
        stays_keyframe = any(self._sides[side].now.is_keyframe(index) for side in roles)
        rest = (Role.SPARSE, Role.TOUCH_UP) if stays_keyframe else (Role.TOUCH_UP, Role.SPARSE)
        return next(role for role in (Role.KEYFRAME, Role.SCRIBBLED, *rest) if role in roles.values())

    def _is_like(self, side: Side, layers: PaintLayers, merged: PaintLayers, role: Role | None) -> bool:
        paint = self._paint[side]
        return (paint and paint.role) is role and not pixels.differences(layers, merged).any()

    def _store_paint(self, layers: Mapping[Side, PaintLayers], merged: PaintLayers, role: Role | None) -> None:
        """Paint that is one side's keeps its stamp, so that the results which were made from it stay fresh."""
        like = next((side for side in Side if self._is_like(side, layers[side], merged, role)), None)
        ours, own = self._paint[Side.OURS], self._sides[Side.OURS]
        if like is Side.OURS and not (ours and (own.renumbers(ours.objects) or own.reclasses(ours.objects))):
            return
        if role is None:
            self.values["paint", self._index] = None
            return
        present = [paint for paint in self._paint.values() if paint]
        latest, stamp = max(present, key=lambda paint: paint.time), new_id()
        if like and (original := self._paint[like]):
            is_reused = like is Side.THEIRS and ours and ours.stamp == original.stamp and ours.role is role
            latest = original
            stamp = stamp if is_reused or self._sides[like].reclasses(original.objects) else original.stamp
        paint = pixels.without_blank_layers(merged).packed(self._document, role)
        seen = len(own.class_list.merges)
        objects = paint.objects and replace(paint.objects, merges_seen=seen)
        self.values["paint", self._index] = replace(
            paint,
            role=role if like else paint.role,
            stamp=stamp,
            merges_seen=seen,
            objects=objects,
            author=latest.author,
            time=latest.time,
        )

    def _take_review(self) -> None:
        """A review comes with the result that it froze."""
        index, side = self._index, self._reviewer
        assert side
        review, old = self._reviews[side], self._sides[Side.OURS].now.contents.reviews.get(index)
        if review and self._same_review and self._divergence.changed(Side.THEIRS, Topic.FROZEN, index=index):
            views = {side: each.view(index) for side, each in self._sides.items()}
            if _unlike(*views.values()).any():
                summary, versions = "The objects of a reviewed frame", self._versions(dict.fromkeys(Side, "edited"))
                values = {side: side for side in Side}
                side = self._chooser.side_of_value(Kind.REVIEW, Topic.FROZEN, summary, values, versions, index=index)
        elif review == old:
            return
        self.values |= {("reviews", index): review, ("proposals", index): None}
        if review and side is Side.THEIRS:
            result = self._sides[side].now.contents.results.get(index)
            self.values["results", index] = result and self._sides[side].result(result)

    def _merge_drafts(self) -> None:
        index = self._index
        drafts = {side: each.now.contents.drafts.get(index) for side, each in self._sides.items()}
        stamps = {side: draft and draft.stamp for side, draft in drafts.items()}
        versions = {
            side: Version(draft.origin, view=partial(self._sides[side].view_of_draft, index))
            for side, draft in drafts.items()
            if draft
        }
        side = self._divergence.newer(Topic.DRAFT, stamps[Side.OURS], stamps[Side.THEIRS], index=index)
        if side is None and not _unlike(*(each.view_of_draft(index) for each in self._sides.values())).any():
            side = Side.OURS  # both imported the same file
        summary = "Both sides added a draft"
        side = side or self._chooser.side_of_value(Kind.DRAFT, Topic.DRAFT, summary, stamps, versions, index=index)
        draft = drafts[side]
        self.values["drafts", index] = draft and self._sides[side].draft(draft)
