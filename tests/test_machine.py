from engine import machine


def test_the_blas_limit_holds_until_its_last_user_leaves():
    def threads():
        return {blas["num_threads"] for blas in machine._blas().select(user_api="blas").info()}

    first, second = machine.one_blas_thread(), machine.one_blas_thread()
    with machine._blas().limit(limits=2, user_api="blas"):
        before = threads()
        first.__enter__()
        second.__enter__()
        first.__exit__(None, None, None)
        assert threads() <= {1}
        second.__exit__(None, None, None)
        assert threads() == before
