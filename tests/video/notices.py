def notice_codes(source):
    """The codes of a source's notices so far, in order."""
    return [notice.code for notice in source.notice_log]
