"""Which of a run's notices reach the page, and in what words."""

from rtau.notices import MAX_KEPT_PER_CODE, Notice, NoticeLog
from rtau.server.notice_relay import NoticeRelay

DIM = Notice("dim", "it is dim", "add light")


def test_a_notice_is_sent_once_with_its_advice():
    relay = NoticeRelay()
    assert relay.new_lines([DIM]) == [str(DIM)]
    assert relay.new_lines([DIM]) == []


def test_advice_that_only_a_command_can_follow_is_left_out_by_its_code():
    assert NoticeRelay().new_lines([Notice("larger-face", "a text; in two parts", "any")]) == ["a text; in two parts"]


def test_a_notice_is_sent_again_after_its_log_was_cleared():
    relay = NoticeRelay()
    relay.new_lines([DIM])
    relay.new_lines([])
    assert relay.new_lines([DIM]) == [str(DIM)]


def test_it_remembers_no_more_than_one_log_holds():
    relay = NoticeRelay()
    for run in range(3):
        log = NoticeLog(quiet=True)
        for visitor in range(2 * MAX_KEPT_PER_CODE):
            log.add(Notice("person-changed", f"visitor {visitor} of run {run}"))
            relay.new_lines(log)
    assert len(relay._sent) == MAX_KEPT_PER_CODE
