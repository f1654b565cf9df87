"""32 bytes that say what each pixel and its surroundings look like, and the distance between two of them."""

from typing import Any

import cv2
import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from ..arrays import Array, Picture
from ..jit import helper, kernel
from .flow import lifted

LENGTH = 32
_COLOUR_LENGTH = 8  # the first bytes hold the pixel's own colour
_MARGIN = 3
_CHROMA_GAIN = np.array([[1, 0, 0, 0], [0, 2, 0, -128], [0, 0, 2, -128]], np.float32)


def opponent_colours(picture: Picture) -> Array:
    """Lifted brightness and two amplified colour differences, in which distances are roughly as people see them."""
    return cv2.transform(cv2.cvtColor(lifted(picture), cv2.COLOR_RGB2YCrCb), _CHROMA_GAIN)


def describe(picture: Picture) -> Array:
    """Descriptors, (height, width, LENGTH)."""
    padded = cv2.copyMakeBorder(opponent_colours(picture), *[_MARGIN] * 4, cv2.BORDER_REPLICATE)
    brightness, red, blue = cv2.split(padded)
    descriptors = np.empty((*picture.shape[:2], LENGTH), np.uint8)
    _gather(brightness, cv2.blur(brightness, (3, 3)), red, blue, descriptors.view(np.uint32))
    return descriptors


@helper
def _word(a: Any, b: Any, c: Any, d: Any) -> Any:
    return np.uint32(np.uint32(a) | np.uint32(b) << 8 | np.uint32(c) << 16 | np.uint32(d) << 24)


@kernel
def _gather(sharp: Array, soft: Array, red: Array, blue: Array, out: Array) -> None:
    """Colour, then brightness one pixel and three pixels away all round, then colour at four corners."""
    for row in range(len(out)):
        y = row + _MARGIN
        up, mid, low, far_up, far_mid, far_low = sharp[y - 1], sharp[y], sharp[y + 1], soft[y - 3], soft[y], soft[y + 3]
        reds, red_up, red_low, blues, blue_up, blue_low = (
            red[y],
            red[y - 2],
            red[y + 2],
            blue[y],
            blue[y - 2],
            blue[y + 2],
        )
        words = out[row]
        for x in range(len(words)):  # the pixel itself is at x + 3
            words[x, 0] = _word(mid[x + 3], mid[x + 3], mid[x + 3], mid[x + 3])
            words[x, 1] = _word(reds[x + 3], reds[x + 3], blues[x + 3], blues[x + 3])
            words[x, 2] = _word(up[x + 2], up[x + 3], up[x + 4], mid[x + 2])
            words[x, 3] = _word(mid[x + 4], low[x + 2], low[x + 3], low[x + 4])
            words[x, 4] = _word(far_up[x], far_up[x + 3], far_up[x + 6], far_mid[x])
            words[x, 5] = _word(far_mid[x + 6], far_low[x], far_low[x + 3], far_low[x + 6])
            words[x, 6] = _word(red_up[x + 1], red_up[x + 5], red_low[x + 1], red_low[x + 5])
            words[x, 7] = _word(blue_up[x + 1], blue_up[x + 5], blue_low[x + 1], blue_low[x + 5])


@intrinsic  # type: ignore[untyped-decorator]
def distances(typing_context: Any, first: Any, pixel: Any, second: Any, other_pixel: Any) -> Any:
    """In kernels: the summed absolute difference of two pixels' colours, and of their whole descriptors.

    Pixels are flat indices. This is spelt as vector arithmetic because numba widens a plain loop to 64 bits,
    which hides it from the processor's one instruction for the job.
    """

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        def total(length: int) -> Any:
            narrow, wide = (ir.VectorType(ir.IntType(bits), length) for bits in (8, 32))

            def load(at: int) -> Any:
                data = context.make_array(signature.args[at])(context, builder, arguments[at]).data
                start = builder.gep(data, [builder.mul(arguments[at + 1], arguments[at + 1].type(LENGTH))])
                return builder.zext(builder.load(builder.bitcast(start, narrow.as_pointer()), align=1), wide)

            gap = builder.sub(load(0), load(2))
            gap = builder.select(builder.icmp_signed("<", gap, wide(None)), builder.sub(wide(None), gap), gap)
            add_up = ir.FunctionType(ir.IntType(32), [wide])
            name = f"llvm.vector.reduce.add.v{length}i32"
            return builder.call(cgutils.get_or_insert_function(builder.module, add_up, name), [gap])

        return context.make_tuple(builder, signature.return_type, [total(_COLOUR_LENGTH), total(LENGTH)])

    return types.UniTuple(types.int32, 2)(first, types.intp, second, types.intp), generate
