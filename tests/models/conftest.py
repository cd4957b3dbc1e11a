import pytest
from threadpoolctl import threadpool_limits


@pytest.fixture(autouse=True, scope="module")
def one_blas_thread():
    """The dense references crawl when BLAS threads compete with other tests for cores."""
    with threadpool_limits(1):
        yield
