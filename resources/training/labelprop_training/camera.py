"""What cameras and light do to pictures, for adding to training examples."""

import cv2
import numpy as np

from labelprop_core.labels.arrays import Picture
from labelprop_core.scenes.render import noise


def filmed(random: np.random.Generator, frames: list[Picture], dusk: bool) -> list[Picture]:
    """Add a camera's softness, drifting exposure, noise and compression."""
    gamma, gain = (random.uniform(1, 1.6), random.uniform(0.2, 0.6)) if dusk else (1, 1)
    exposure = gain * np.exp(np.cumsum(random.normal(0, random.choice([0.002, 0.02]), len(frames))))
    softness, grain, quality = random.uniform(0.3, 1), random.uniform(0, 3), int(random.uniform(60, 96))
    pictures = []
    for frame, brightness in zip(frames, exposure, strict=True):
        light = (255 * brightness * (np.arange(256) / 255) ** gamma).astype(np.float32)
        exposed = cv2.GaussianBlur(light[frame], (0, 0), softness) + grain * noise(random, frame.shape[:2], 1.3, 3)
        packed = cv2.imencode(".jpg", np.clip(exposed, 0, 255).astype(np.uint8), [cv2.IMWRITE_JPEG_QUALITY, quality])[1]
        pictures.append(cv2.imdecode(packed, cv2.IMREAD_COLOR))
    return pictures


def in_changing_light(random: np.random.Generator, frames: list[Picture]) -> list[Picture]:
    """One of: a step in exposure, a change of lamp, low sun, banding, a bar that sweeps past, or no colour at all."""
    height, width = frames[0].shape[:2]
    times = np.linspace(0, 1, len(frames))
    start, kind = random.uniform(0.1, 0.6), random.integers(7)
    swell = np.exp(-(((times - random.uniform(0.3, 0.9)) / random.uniform(0.2, 0.5)) ** 2))
    cast, stop = random.uniform(-0.3, 0.2, 3), 2 ** random.uniform(-1, 0.4)
    to_sun = np.hypot(*(np.indices((height, width)) - (random.random(2) * (height / 3, width))[:, None, None]))
    haze = (random.uniform(0.3, 0.65) / (1 + (to_sun / width / random.uniform(0.4, 0.8)) ** 2) ** 2)[..., None]
    bands, bar_speed = np.arange(height)[:, None, None] * random.uniform(3, 12) / height, random.uniform(0.15, 0.5)
    changed = []
    for frame, time, strength in zip(frames, times, swell, strict=True):
        picture = frame.astype(np.float32)
        if kind == 0 and start < time:
            picture *= stop
        elif kind == 1:
            picture *= 1 + strength * cast
        elif kind == 2:
            picture += strength * haze * (255 - picture)
        elif kind == 3:
            picture *= 1 + 0.1 * np.cos(bands + random.uniform(0, 7))
        elif kind in (4, 5) and time > 0:
            left = int((time - start) * len(frames) * bar_speed * width)
            cv2.line(picture, (left, 0), (left + int(cast[0] * width), height), (20 * stop,) * 3, width // 14)
        elif kind == 6:
            picture[:] = picture.mean(2, keepdims=True)
        changed.append(picture.clip(0, 255).astype(np.uint8))
    return changed
