"""Settings for a process that is LabelProp's own. Importing the library changes none of them."""

import ctypes
import os
import platform

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD, _M_ARENA_MAX = -1, -3, -8


def tune_process() -> None:
    # Each OpenBLAS that loads would otherwise spin its idle threads for a tenth of a second.
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "16")
    if platform.libc_ver()[0] == "glibc":
        # By default each thread keeps the arrays that it has freed in a heap of its own, which swells the peak
        # by 15%, and takes `deep` at 1080p past its limit of 1.5 GB.
        for option, value in ((_M_ARENA_MAX, 1), (_M_MMAP_THRESHOLD, 6_000_000), (_M_TRIM_THRESHOLD, 64 << 20)):
            ctypes.CDLL(None).mallopt(option, value)
