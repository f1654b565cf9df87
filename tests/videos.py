"""Real encoded videos and image folders for tests."""

from fractions import Fraction
from itertools import chain
from pathlib import Path

import av
import numpy as np
from PIL import Image


def write_video(
    path, frames, *, codec="libx264", rate=30, times=None, rotation=0, pixel_format=None, options=None, muxer=None
):
    """Encode RGB frames. `times` are in milliseconds; `rotation` is the counter-clockwise turn that players apply."""
    frames = iter(frames)
    first = next(frames)
    height, width = first.shape[:2]
    defaults = {"crf": "14", "preset": "veryfast"} if codec == "libx264" else {}
    with av.open(str(path), "w", options=muxer or {}) as container:
        stream = container.add_stream(codec, rate=rate, options=defaults | (options or {}))
        stream.width, stream.height = width, height
        stream.pix_fmt = pixel_format or ("yuv444p" if height % 2 or width % 2 else "yuv420p")
        time_base = Fraction(1, 1000 if times is not None else rate)
        stream.codec_context.time_base = time_base
        if rotation:
            stream.set_display_rotation(rotation)
        for index, picture in enumerate(chain([first], frames)):
            frame = av.VideoFrame.from_ndarray(np.ascontiguousarray(picture), format="rgb24")
            frame.pts, frame.time_base = index if times is None else times[index], time_base
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
    return Path(path)


def write_images(folder, images, suffix=".png"):
    """Save a list of frames, or a dictionary of masks by frame, as `00000.png` and so on."""
    Path(folder).mkdir(parents=True, exist_ok=True)
    for key, image in images.items() if isinstance(images, dict) else enumerate(images):
        Image.fromarray(image).save(Path(folder, f"{key:05}{suffix}" if isinstance(key, int) else f"{key}{suffix}"))
    return Path(folder)


def numbered_frames(count, size=(48, 64)):
    """Moving texture under a bar code of the frame's number, which `number_of` reads back after lossy coding."""
    texture = np.random.default_rng(0).integers(0, 256, (size[0] // 4 + 1, size[1] // 4 + 1, 3), np.uint8)
    texture = texture.repeat(4, 0).repeat(4, 1)[: size[0], : size[1]]
    for index in range(count):
        frame = np.roll(texture, index, axis=1)
        frame[: size[0] // 3] = 255 * (index >> np.arange(size[1]) * 16 // size[1] & 1)[:, None]
        yield frame


def number_of(picture):
    height, width = picture.shape[:2]
    return sum(int(picture[height // 6, (2 * bit + 1) * width // 32].mean() > 127) << bit for bit in range(16))


def remux(path, to, *, shift=0.0, drop=(), repeat=1):
    """Copy packets without encoding: moved by `shift` seconds, less those numbered in `drop`, `repeat` times over."""
    with av.open(str(path)) as given, av.open(str(to), "w") as made:
        stream = given.streams.video[0]
        copy = made.add_stream_from_template(stream)
        packets = [(bytes(p), p.pts, p.dts, p.duration, p.is_keyframe) for p in given.demux(stream) if p.size]
        for turn in range(repeat):
            offset = round(shift / stream.time_base) + turn * (stream.duration or 0)
            for number, (data, pts, dts, duration, is_keyframe) in enumerate(packets):
                if number not in drop:
                    packet = av.Packet(data)
                    packet.stream, packet.time_base, packet.is_keyframe = copy, stream.time_base, is_keyframe
                    packet.pts, packet.dts, packet.duration = pts + offset, dts + offset, duration
                    made.mux(packet)
    return Path(to)
