"""32 bytes that say what each pixel and its surroundings look like, and the distance between two of them."""

from typing import Any, TypeAlias

import cv2
import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic
from numpy.typing import NDArray

from ..labels.arrays import Array, Colours
from ..runtime.jit import helper, kernel

# The pixel's own colour is repeated to give it weight. The others are named by their distance and direction.
BYTES = (
    *("brightness",) * 4,
    *("red", "red", "blue", "blue"),
    *(f"brightness_{distance}_{direction}" for distance in (1, 3) for direction in range(8)),
    *(f"{channel}_2_{corner}" for channel in ("red", "blue") for corner in range(4)),
)
LENGTH = len(BYTES)
_COLOUR_LENGTH = 8  # the first bytes hold the pixel's own colour
_MARGIN = 3

Descriptors: TypeAlias = NDArray[np.uint8]  # (height, width, LENGTH)


def describe(colours: Colours) -> Descriptors:
    """The descriptors of a picture in opponent colours, (height, width, LENGTH)."""
    padded = cv2.copyMakeBorder(colours, *[_MARGIN] * 4, cv2.BORDER_REPLICATE)
    brightness, red, blue = cv2.split(padded)
    descriptors = np.empty((*colours.shape[:2], LENGTH), np.uint8)
    words, rows = np.empty((LENGTH // 4, colours.shape[1]), np.uint32), descriptors.reshape(len(colours), -1)
    _gather(brightness, cv2.blur(brightness, (3, 3)), red, blue, words, rows.view(np.uint32))
    return descriptors


@helper
def _fill(words: Array, a: Array, b: Array, c: Array, d: Array) -> None:
    for x in range(len(words)):
        words[x] = np.uint32(a[x]) | np.uint32(b[x]) << 8 | np.uint32(c[x]) << 16 | np.uint32(d[x]) << 24


@kernel
def _gather(sharp: Array, soft: Array, red: Array, blue: Array, words: Array, out: Array) -> None:
    """Colour, then brightness one pixel and three pixels away all round, then colour at four corners.

    A row's bytes are packed four at a time into `words` first, because that part vectorises.
    """
    for row in range(len(out)):
        y, x = row + _MARGIN, _MARGIN
        _fill(words[0], sharp[y, x:], sharp[y, x:], sharp[y, x:], sharp[y, x:])
        _fill(words[1], red[y, x:], red[y, x:], blue[y, x:], blue[y, x:])
        for word, plane, step in ((2, sharp, 1), (4, soft, 3)):
            above, level, below = plane[y - step], plane[y], plane[y + step]
            _fill(words[word], above[x - step :], above[x:], above[x + step :], level[x - step :])
            _fill(words[word + 1], level[x + step :], below[x - step :], below[x:], below[x + step :])
        for word, plane in ((6, red), (7, blue)):
            _fill(
                words[word], plane[y - 2, x - 2 :], plane[y - 2, x + 2 :], plane[y + 2, x - 2 :], plane[y + 2, x + 2 :]
            )
        line = out[row]
        for column in range(words.shape[1]):
            for word in range(LENGTH // 4):
                line[column * (LENGTH // 4) + word] = words[word, column]


@helper
def colour_likeness(distance: Any) -> Any:
    """From 1, for no distance, towards 0."""
    return np.float32(48) / (np.float32(48) + np.float32(np.int32(distance)))


@helper
def patch_likeness(distance: Any) -> Any:
    return np.float32(160) / (np.float32(160) + np.float32(np.int32(distance)))


@intrinsic  # type: ignore[untyped-decorator]
def distances(typing_context: Any, first: Any, pixel: Any, second: Any, other_pixel: Any) -> Any:
    """In kernels: the summed absolute difference of two pixels' colours, and of their whole descriptors.

    Pixels are flat indices. This is spelt as vector arithmetic because numba widens a plain loop to 64 bits,
    which hides it from the processor's one instruction for the job and makes `fused` 1.6 times as slow.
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
