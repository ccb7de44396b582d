"""Made-up courses of AU12 at ten frames a second, and the events that are found in them."""

from tests.rig import acted, face

FPS = 10


def act(levels, *triggers):
    """The results of these levels of AU12. A negative level is doubted, and None is a frame without the face."""
    faces = []
    for level in levels:
        if level is None:
            faces.append(None)
        else:
            faces.append(face(doubt="dark" if level < 0 else None, AU12=abs(level)))
    return acted(faces, FPS, *triggers)


def events_in(results, *names):
    """All the events of these results that have one of the names."""
    events = []
    for result in results:
        events += [event for event in result.events if event.name in names]
    return events


def moments(results, name):
    """(kind, frame from 0, cut) of each onset and offset of that name."""
    ends = [event for event in events_in(results, name) if event.kind != "apex"]
    return [(event.kind, round(event.time * FPS), event.cut) for event in ends]
