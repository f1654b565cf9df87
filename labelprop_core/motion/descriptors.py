"""32 bytes that say what each pixel and its surroundings look like, and the distance between two of them."""

from typing import Any

import cv2
import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from ..arrays import Array, Picture
from ..jit import kernel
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
    _gather(brightness, cv2.blur(brightness, (3, 3)), red, blue, descriptors)
    return descriptors


@kernel
def _gather(sharp: Array, soft: Array, red: Array, blue: Array, out: Array) -> None:
    for row in range(out.shape[0]):
        for column in range(out.shape[1]):
            y, x = row + _MARGIN, column + _MARGIN
            for copy in range(2):
                out[row, column, copy] = out[row, column, 2 + copy] = sharp[y, x]
                out[row, column, 4 + copy] = red[y, x]
                out[row, column, 6 + copy] = blue[y, x]
            for side in range(8):
                cell = side + side // 4  # skips the middle of a 3x3 block
                down, right = cell // 3 - 1, cell % 3 - 1
                out[row, column, 8 + side] = sharp[y + down, x + right]
                out[row, column, 16 + side] = soft[y + 3 * down, x + 3 * right]
            for side in range(4):
                down, right = side // 2 * 4 - 2, side % 2 * 4 - 2
                out[row, column, 24 + side] = red[y + down, x + right]
                out[row, column, 28 + side] = blue[y + down, x + right]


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
