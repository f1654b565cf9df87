"""What one stroke says about the pixels around it."""

import cv2
import numpy as np

from ..labels.arrays import Mask, Plane
from ..labels.result import FrameResult
from .kernels import geodesic
from .palette import Palette
from .stroke_classifier import StrokeEvidence, log_odds
from .view import STEP_LENGTHS, View


def distance_from(mask: Mask) -> Plane:
    return np.minimum(cv2.distanceTransform((~mask).view(np.uint8), cv2.DIST_L2, 3), 300)


def _log_thickness(mask: Mask) -> float:
    """-1 for an empty mask."""
    return float(np.log(distance_from(~mask)[mask].clip(0, 20).mean())) if mask.any() else -1


def stroke_evidence(
    view: View, result: FrameResult, class_id: int, stroke: Mask, rivals: Mask, is_new: bool
) -> StrokeEvidence:
    """The inputs of the touch-up network, by name. Arrays are in the view; `rivals` is other classes' paint."""
    labels, confidence, prior = result.labels, result.confidence, result.probability(class_id)
    has_class = labels == class_id
    away, nearest = geodesic(np.broadcast_to(STEP_LENGTHS, view.contrast.shape).copy(), stroke)
    same_label = labels == labels.take(nearest)

    # One kind of path pays for every change of colour, and the other for strong edges alone.
    shades = view.relative_contrast + 0.05 * STEP_LENGTHS
    edges = np.square(np.maximum(view.relative_contrast - 0.7, 0)) + 0.002
    outside = (view.open_border | rivals | (away > 0.8 * away.max())) & ~has_class
    by_shades, by_edges, out_by_shades, out_by_edges = (
        np.log(np.minimum(geodesic(lengths, seeds)[0], 500) + 0.2)
        for seeds in (stroke, outside)
        for lengths in (shades, edges)
    )

    palette = Palette(view.lab)
    others = palette.likeness(confidence * ~has_class * (1 - np.exp(-away / 12)))
    like_stroke = palette.likeness(stroke)
    like_reached = palette.likeness(np.exp(-np.exp(by_edges) - away / 20)) - others
    like_class = (palette.likeness(prior) - others) * (not is_new)

    boundaries = cv2.morphologyEx(labels, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8)) > 0
    room, to_class = distance_from(boundaries) + 1, distance_from(has_class)
    # A stroke runs along its region, so what lies beyond its ends is less likely than what lies beside it.
    beside = cv2.GaussianBlur(stroke.astype(np.float32), (0, 0), 5)
    doubt = -log_odds(confidence)
    leaning = log_odds(prior)
    return {
        "distance": np.log1p(away),
        "by_shades": by_shades,
        "by_edges": by_edges,
        "outside_by_shades": out_by_shades,
        "outside_by_edges": out_by_edges,
        "colour_against_others": like_stroke - others,
        "colour_of_stroke": like_stroke,
        "colour_of_reached": like_reached,
        "colour_of_reached_nearby": cv2.blur(like_reached, (7, 7)),
        "colour_of_class": like_class,
        "colour_of_class_nearby": cv2.blur(like_class, (5, 5)),
        "same_label_as_stroke": same_label,
        "has_class": has_class,
        "prior": leaning,
        "prior_at_stroke": leaning.take(nearest),
        "doubt": doubt,
        "doubt_at_stroke": doubt.take(nearest),
        "doubt_nearby": cv2.blur(doubt, (9, 9)),
        "room": np.log(room),
        "room_at_stroke": np.log(room.take(nearest)),
        "to_class": np.log1p(to_class),
        "to_class_at_stroke": np.log1p(to_class.take(nearest)),
        "beside": np.log(beside + 0.002),
        "beside_at_stroke": np.log(beside.take(nearest) + 0.002),
        "to_other_paint": np.log1p(distance_from(rivals).clip(0, 20)),
        "stroke_extent": float(np.log(np.hypot(*cv2.boundingRect(stroke.view(np.uint8))[2:]))),
        "pitch": float(np.log(view.pitch)),
        # A class that is thin elsewhere, such as poles, is seldom wider than the brush that traces it.
        "stroke_thickness": _log_thickness(stroke),
        "class_thickness": _log_thickness(has_class),
        "is_new": float(is_new),
        "enclosure": float(by_edges.min(where=outside, initial=7)),  # how well edges enclose the stroke
        "contrast": float(np.log(view.contrast.mean() + 1)),
    }
