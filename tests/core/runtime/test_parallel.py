from contextlib import ExitStack

import numpy  # noqa: F401 - it brings the BLAS that is limited
from threadpoolctl import threadpool_info, threadpool_limits

from labelprop_core.runtime.parallel import one_blas_thread


def fewest_blas_threads():
    return min(pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas")


def test_overlapping_jobs_keep_the_limit_until_the_last_ends():
    with threadpool_limits(2, "blas"), ExitStack() as first, ExitStack() as second:
        first.enter_context(one_blas_thread())
        second.enter_context(one_blas_thread())
        first.close()
        assert fewest_blas_threads() == 1
        second.close()
        assert fewest_blas_threads() == 2
