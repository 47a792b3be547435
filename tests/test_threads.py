import scipy.linalg  # noqa: F401 (a second BLAS)
from threadpoolctl import threadpool_info, threadpool_limits

from pysub.threads import one_blas_thread


def blas_threads():
    return {library["num_threads"] for library in threadpool_info() if library["user_api"] == "blas"}


def test_blas_gets_its_threads_back_only_when_the_last_solve_ends():
    with threadpool_limits(2, "blas"):
        before = blas_threads()
        with one_blas_thread:
            with one_blas_thread:
                assert blas_threads() <= {1}
            assert blas_threads() <= {1}
        assert blas_threads() == before
