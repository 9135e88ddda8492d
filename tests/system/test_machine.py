from concurrent.futures import ThreadPoolExecutor

from engine import Trainer, preset
from engine.system import machine


def test_blas_stays_at_one_thread_after_a_trainer_in_another_thread_ends():
    with ThreadPoolExecutor(1) as thread:
        thread.submit(lambda: Trainer(preset("linear"), cores=1).close()).result()
    libraries = machine._blas().select(user_api="blas").info()
    assert {library["num_threads"] for library in libraries} <= {1}
