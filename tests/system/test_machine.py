import numpy  # noqa: F401 (it loads the BLAS under test)
from threadpoolctl import threadpool_info, threadpool_limits

from engine.system.machine import one_blas_thread


def blas_threads():
    return {pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"}


def test_the_limit_lasts_until_the_last_user_leaves():
    with threadpool_limits(2, "blas"):
        with one_blas_thread:
            with one_blas_thread:
                assert 1 in blas_threads()
            assert 1 in blas_threads()
        assert blas_threads() == {2}
