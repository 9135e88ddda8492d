from concurrent.futures import ThreadPoolExecutor

import numpy  # noqa: F401 (it loads the BLAS under test)
import pytest
from threadpoolctl import threadpool_info, threadpool_limits

from engine.system import machine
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


def test_threads_that_overlap_and_then_take_turns_all_get_the_limit():
    enter, leave = one_blas_thread.__enter__, one_blas_thread.__exit__
    before = blas_threads()
    with ThreadPoolExecutor(1) as a, ThreadPoolExecutor(1) as b:
        for thread, action in ((a, enter), (b, enter), (a, leave), (b, leave)):
            thread.submit(action).result()
        for thread in (a, b, a):
            assert blas_threads() == before
            thread.submit(enter).result()
            assert 1 in blas_threads()
            thread.submit(leave).result()


@pytest.mark.parametrize(
    ("limit", "used", "free"), [(1000, 700, 600), (1000, 300, 1000), (1000, 1400, 0)]
)
def test_a_container_has_less_memory_for_what_it_uses_but_not_for_cached_files(
    limit, used, free, tmp_path, monkeypatch
):
    monkeypatch.setattr(machine, "CONTAINER", tmp_path)
    (tmp_path / "memory.max").write_text(f"{limit}\n")
    (tmp_path / "memory.current").write_text(f"{used}\n")
    (tmp_path / "memory.stat").write_text(
        "file 350\nshmem 50\ninactive_file 200\nactive_file 100\n"
    )
    assert machine.usable_memory() == free
    (tmp_path / "memory.max").write_text("max\n")
    assert machine.usable_memory() > 10**6
