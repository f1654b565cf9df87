"""Following objects from frame to frame in one direction."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import find_objects

from ..labels.arrays import Flow, Mask, Plane
from .anchoring import Link
from .appearance import histograms, root_shares
from .births import Region, move_together, neighbour_of, padded, regions_of, unexplained_regions
from .claims import Marks, claimed
from .grids import INNER
from .models import FREE, Models
from .scoring import Scores, Votes, carry, score
from .spreading import spread
from .tracks import Origin, Sighting, Track
from .view import Owners, View, least_area

# Doubt is counted in frames: a pixel that is followed well gains one a frame, and these are what other events add.
_POOR_FLOW, _NEW_OWNER, _POOR_MATCH, _UNEXPLAINED = 2.0, 8.0, 4.0, 30.0
_STROKED, _GROWN = 1.0, 10.0  # at a stroke, and at most where it has claimed pixels
_GROWTH = 1.05  # a frame, of an object that is still coming into sight
_EXPLAINED = 0.5  # the share of a pixel that known objects must have
_SMOOTHING = 10.0  # pixels over which a sure owner displaces one that is less likely by a factor of e


class Evidence(NamedTuple):
    """What a sweep says about each of a frame's `View.pixels`."""

    tracks: NDArray[np.int32]  # (2, pixels): the likeliest and the next, or FREE
    shares: NDArray[np.float16]  # (2, pixels): their probabilities
    doubts: NDArray[np.float16]


class Sweep:
    """It appends the tracks that it begins to `tracks`, and numbers them by their places there."""

    def __init__(self, tracks: list[Track]) -> None:
        self._tracks, self._models = tracks, Models()
        self._emerging: dict[int, int] = {}  # the areas of slots that were new or hidden, and have grown ever since

    def begin(
        self, view: View, owners: Owners, known: dict[int, Track], crowds: Mask, doubts: Plane, marks: Marks | None
    ) -> Evidence:
        """Start from the objects in `known`, whose keys `owners` holds. Other things become crowds, or are found."""
        slots = np.zeros(int(owners.max()) + 1, np.int32)
        for key, track in known.items():
            slots[key] = self._add(track)
        owners, doubts = slots[owners], doubts.copy()
        for origin, chosen in ((Origin.CROWD, crowds), (Origin.FOUND, ~crowds)):
            for region in regions_of(view, chosen & (owners == 0)):
                owners[region.box][region.mask] = self._add(Track(region.class_id, origin))
                doubts[region.box][region.mask] = _UNEXPLAINED if origin == Origin.FOUND else _NEW_OWNER
        scores = Scores(np.dstack([owners, 0 * owners]), np.dstack([owners > 0, 0 * owners]).astype(np.float32))
        self._start = owners.copy(), self._models.tracks.copy()
        return self._settle(view, owners, scores, doubts, np.zeros((*view.size, 2), np.float32), marks)

    def advance(self, view: View, marks: Marks | None, link: Link | None) -> Evidence:
        """On to a neighbour of the last frame. `link` leads from it to the frame that the sweep began on."""
        models, at = self._models, view.pixels
        back, onward = view.flow_to(self._view.index), self._view.flow_to(view.index)
        models.move(onward, view)
        carried = carry(self._view, *self._state, view, (back, onward))
        scores = score(models, view, carried, self._from_start(view, link))
        slots, shares = scores.slots.reshape(-1, 2)[at], scores.shares.reshape(-1, 2)[at]
        owners, starts = np.zeros(view.size, np.int32), np.zeros(view.size, np.float32)
        explained = shares.sum(1) > _EXPLAINED
        owners.ravel()[at] = slots[:, 0] * explained
        starts.ravel()[at] = -_SMOOTHING * np.log(shares[:, 0] + 1e-6)
        owners = spread(view, owners, starts, at[explained])[0]

        own = owners.ravel()[at]
        models.doubts += 1 + _POOR_MATCH * models.mismatches
        by_flow = carried.doubts.ravel()[at] + 1 + _POOR_FLOW * (1 - carried.reliability.ravel()[at])
        by_shape = models.doubts[own] + _NEW_OWNER
        doubts = np.zeros(view.size, np.float32)
        doubts.ravel()[at] = np.where(carried.owners.ravel()[at] == own, np.minimum(by_flow, by_shape), by_shape)
        for region in unexplained_regions(view, owners, back, self._emerging):
            if not (slot := region.part_of):
                slot = self._add(Track(region.class_id, Origin.FOUND))
                self._emerging[slot] = 0
            elif slot in self._emerging:
                models.forget_shape(slot)
            owners[region.box][region.mask] = slot
            doubts[region.box][region.mask] = models.doubts[slot] + _UNEXPLAINED
            scores.slots[region.box][region.mask], scores.shares[region.box][region.mask] = (slot, 0), (0.8, 0)
        return self._settle(view, owners, scores, doubts, carried.remainders, marks)

    def _from_start(self, view: View, link: Link | None) -> Votes:
        votes = Votes(np.zeros(view.size, np.int32), np.zeros(view.size, np.float32))
        if link:
            (owners, tracks), models = self._start, self._models
            slots = owners.ravel()[link.pixels]
            valid = (tracks == models.tracks[: len(tracks)])[slots]
            valid &= models.classes[slots] == view.things.ravel()[view.pixels]
            votes.owners.ravel()[view.pixels], votes.reliability.ravel()[view.pixels] = slots * valid, link.reliability
        return votes

    def _add(self, track: Track, moving_as: int = 0) -> int:
        self._tracks.append(track)
        return self._models.add(len(self._tracks) - 1, track.class_id, moving_as)

    def _settle(
        self, view: View, owners: Owners, scores: Scores, doubts: Plane, remainders: Flow, marks: Marks | None
    ) -> Evidence:
        models, at = self._models, view.pixels
        nearest = spread(view, owners, pixels=at[owners.ravel()[at] == 0])[0]
        if marks:
            self._obey(view, owners, nearest, scores, doubts, marks)
        own, near = owners.ravel()[at], nearest.ravel()[at]
        areas = np.bincount(own, minlength=len(models.tracks))
        np.divide(np.bincount(own, doubts.ravel()[at], len(areas)), areas, models.doubts, where=areas > 0)

        slots, shares = scores.slots.reshape(-1, 2)[at].T, scores.shares.reshape(-1, 2)[at].T
        # Where the neighbours overruled a pixel's own scores, its likeliest slot becomes the second.
        agrees = slots[0] == near
        first = np.where(agrees, shares[0], np.maximum(shares[0], 0.3))
        second = np.where(agrees, shares[1], np.minimum(shares[0], 1 - first))
        evidence = Evidence(
            models.tracks[np.stack([near, np.where(agrees, slots[1], slots[0])])],
            np.stack([np.maximum(first, 0.3), second]).astype(np.float16),
            np.where(own > 0, doubts.ravel()[at], models.doubts[near] + _UNEXPLAINED).clip(0, 6e4).astype(np.float16),
        )
        models.learn(view, owners)
        grown = {slot: int(areas[slot]) for slot, area in self._emerging.items() if areas[slot] > _GROWTH * area}
        self._emerging = grown | {slot: 0 for slot in models.slots.tolist() if areas[slot] < least_area(view.size)}
        self._remember(view, own, areas)
        self._note_hosts(view, nearest, areas)
        self._view, self._state = view, (owners, doubts, remainders)
        return evidence

    def _obey(self, view: View, owners: Owners, nearest: Owners, scores: Scores, doubts: Plane, marks: Marks) -> None:
        """Change the four arrays, the models and the tracks to agree with the strokes."""
        models = self._models
        tracks = [None if track == FREE else self._tracks[track] for track in models.tracks]
        numbers, distances = claimed(view, nearest, tracks, marks)
        before = nearest.copy()
        for number in np.unique(numbers[numbers > 0]).tolist():
            taken = numbers == number
            slot = next((s for s, t in enumerate(tracks) if t and t.number == number and (nearest == s).any()), 0)
            if not slot:
                class_id, donor = int(view.things[taken][0]), int(np.bincount(before[taken]).argmax())
                slot = self._add(Track(class_id, Origin.PAINTED, number), donor)
            self._tracks[models.tracks[slot]].origin = Origin.PAINTED
            owners[taken] = nearest[taken] = slot
            scores.slots[taken], scores.shares[taken] = (slot, 0), (1, 0)
            doubts[taken] = _STROKED + np.minimum(distances[taken] / np.count_nonzero(taken) ** 0.5, _GROWN)
            confirmed = (nearest == slot) & ~taken
            doubts[confirmed] = np.minimum(doubts[confirmed], _GROWN)
        changed = before != nearest
        for slot in np.unique([before[changed], nearest[changed]]).tolist():
            models.forget_shape(slot)
            self._start[1][slot : slot + 1] = FREE  # the strokes overrule the keyframe
            track, heirs = tracks[slot] if slot < len(tracks) else None, np.unique(numbers[before == slot])
            if track and track.origin == Origin.FOUND and len(heirs) == 1 and heirs[0]:
                track.origin, track.number = Origin.PAINTED, int(heirs[0])
            elif track:
                track.is_set_apart = True

    def _remember(self, view: View, own: NDArray[np.int32], areas: NDArray[np.intp]) -> None:
        models, least = self._models, least_area(view.size)
        colours = histograms(view.bins.ravel()[view.pixels], own, len(areas))
        for slot in models.slots[areas[models.slots] > 0]:
            track, (x, y, _, tall) = self._tracks[models.tracks[slot]], models.poses[slot].tolist()
            track.colours += colours[slot]
            if areas[slot] >= least:
                speed = float(np.hypot(*models.velocities[slot, :2]))
                track.add(Sighting(view.index, x, y, INNER * tall, speed))
        if len(slots := models.slots):
            models.palettes[slots] = root_shares(
                np.array([self._tracks[each].colours for each in models.tracks[slots]])
            )

    def _note_hosts(self, view: View, owners: Owners, areas: NDArray[np.intp]) -> None:
        """A found thing that clings to a larger object and moves with it may be just a part of that."""
        models, least = self._models, least_area(view.size)
        found = [s for s in models.slots if areas[s] >= least and self._tracks[models.tracks[s]].origin == Origin.FOUND]
        boxes = find_objects(owners) if found else []
        for slot in found:
            box = padded(boxes[slot - 1])
            host = neighbour_of(view, owners, Region(box, owners[box] == slot, int(models.classes[slot])))
            if host and (areas[host] > areas[slot] or self._tracks[models.tracks[host]].origin):
                apart = models.poses[slot, :2] - models.poses[host, :2]
                expected = models.velocities[host, :2] + models.velocities[host, 2:] * apart
                if not models.ages[slot] or move_together(models.velocities[slot, :2], expected):
                    self._tracks[models.tracks[slot]].hosts[int(models.tracks[host])] += 1
