"""A batch leaves the thread pools of its process as it found them."""

from contextlib import ExitStack

import cv2
import pytest
from threadpoolctl import threadpool_info, threadpool_limits

from rtau.batch.threads import one_thread


def thread_counts():
    return {cv2.getNumThreads(), *(pool["num_threads"] for pool in threadpool_info())}


@pytest.fixture
def two_threads():
    before = cv2.getNumThreads()
    cv2.setNumThreads(2)
    with threadpool_limits(2):
        yield
    cv2.setNumThreads(before)


@pytest.mark.usefixtures("two_threads")
def test_of_two_overlapping_jobs_the_last_lifts_the_limit():
    before = threadpool_info()
    first, second = ExitStack(), ExitStack()
    first.enter_context(one_thread())
    second.enter_context(one_thread())
    first.close()
    assert thread_counts() == {1}
    second.close()
    assert threadpool_info() == before
    assert cv2.getNumThreads() == 2


@pytest.mark.slow
def test_a_run_in_the_users_process_has_no_lasting_effect(process, tiny, request):
    process(tiny, "-o", "warm.csv")  # which loads every library
    request.getfixturevalue("two_threads")
    before = threadpool_info()
    process(tiny, "-o", "a.csv")
    assert threadpool_info() == before
    assert cv2.getNumThreads() == 2
