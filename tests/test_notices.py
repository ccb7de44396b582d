import tracemalloc

from rtau.notices import MAX_KEPT_PER_CODE, MAX_RECENT, Notice, NoticeLog

LARGER_FACE = Notice("larger-face", "a larger face came into view", "set the roi")


def newcomer(number):
    return Notice("person-changed", f"someone else is read as face {number}")


def test_a_line_is_the_text_and_then_the_advice():
    notice_log = NoticeLog()
    notice_log.add(Notice("a", "text", "advice"))
    notice_log.add(Notice("b", "text alone"))
    assert notice_log.lines() == ["text; advice", "text alone"]


def test_each_notice_is_logged_once_however_many_others_there_are(caplog):
    notice_log = NoticeLog()
    first_not_kept = newcomer(MAX_KEPT_PER_CODE)
    count = MAX_KEPT_PER_CODE + 2 * MAX_RECENT
    for number in range(count):
        notice_log.add(newcomer(number))
        if number > MAX_KEPT_PER_CODE:
            notice_log.add(LARGER_FACE)
            notice_log.add(first_not_kept)
    logged = [record.notice for record in caplog.records]
    assert len(logged) == len(set(logged)) == count + 1
    assert notice_log.counts() == {"person-changed": count, "larger-face": 1}


def test_a_flood_of_one_code_does_not_crowd_out_another():
    notice_log = NoticeLog(quiet=True)
    for number in range(2 * MAX_KEPT_PER_CODE):
        notice_log.add(newcomer(number))
    notice_log.add(LARGER_FACE)
    assert list(notice_log)[MAX_KEPT_PER_CODE:] == [LARGER_FACE]


def test_memory_is_bounded():
    notice_log = NoticeLog(quiet=True)
    tracemalloc.start()
    try:
        for number in range(50_000):
            notice_log.add(newcomer(number))
        held, _ = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert held < 1_000_000


def test_a_quiet_log_keeps_a_notice_without_logging_it(caplog):
    notice_log = NoticeLog(quiet=True)
    notice_log.add(LARGER_FACE)
    assert list(notice_log) == [LARGER_FACE]
    assert not caplog.records
