import pytest

import rtau


@pytest.fixture(scope="session")
def base():
    """The model that gestures are added to."""
    return rtau.Model.load()


@pytest.fixture
def notice_codes(caplog):
    """A function that gives the codes of the notices logged so far."""
    return lambda: [record.notice.code for record in caplog.records if hasattr(record, "notice")]
