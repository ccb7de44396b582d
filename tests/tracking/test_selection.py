"""The selection policy, on tracks that have a place and a size but no picture."""

import pytest

from rtau.tracking.gallery import Gallery
from rtau.tracking.identity import Identity
from rtau.tracking.selection import TargetSelector
from tests.tracking.scenes import track_at


class Stage:
    """People who come and go before a selector."""

    def __init__(self, max_faces=1):
        self.gallery = Gallery()
        self.selector = TargetSelector(max_faces, self.gallery)
        self.tracks = {}

    def person(self, x, side=100, has_moved=True):
        track = track_at(x, side)
        track.has_moved = has_moved
        identity = Identity(track.region, last_seen=0, first_seen=0)
        self.gallery.identities.append(identity)
        self.tracks[identity] = track
        return identity

    def show(self, time, *people):
        """The targets when those people are in view."""
        for person in people:
            person.last_seen = time
            self.gallery.note_seen_with(person, set(people) - {person})
        self.selector.update({person: self.tracks[person] for person in people}, time)
        return self.selector.targets


@pytest.fixture
def stage():
    return Stage()


def test_ids_go_to_the_largest_faces_first_and_only_to_those_who_are_read():
    stage = Stage(max_faces=2)
    people = [stage.person(0, side=80), stage.person(200, side=120), stage.person(400, side=100)]
    stage.show(0, *people)
    assert [person.id for person in people] == [None, 0, 1]


def test_someone_who_leaves_is_listed_as_absent_and_sought_where_they_were(stage):
    participant = stage.person(50)
    stage.show(0, participant)
    assert stage.show(1) == []
    assert stage.selector.status.absent == (0,)
    assert stage.selector.plan.missed == [participant.region]


def test_a_newcomer_takes_a_free_place_under_the_next_id(stage):
    stage.show(0, stage.person(0))
    (newcomer,) = stage.show(1, stage.person(0))
    assert newcomer.id == 1


def test_a_place_is_kept_from_a_bystander_however_long_its_owner_is_hidden(stage):
    participant = stage.person(0)
    bystander = stage.person(300, side=90)
    stage.show(0, participant, bystander)
    assert stage.show(3600, bystander) == []
    assert stage.selector.status.bystander_not_read


@pytest.mark.parametrize(("away_s", "is_read"), [(1, False), (3, True)])
def test_a_bystander_who_settles_in_the_owners_place_is_read_after_two_seconds(stage, away_s, is_read):
    participant = stage.person(0)
    bystander = stage.person(300, side=90)
    stage.show(0, participant, bystander)
    bystander.region = participant.region
    assert (stage.show(away_s, bystander) == [bystander]) == is_read


def test_a_larger_face_does_not_replace_a_live_one_but_is_reported(stage):
    participant = stage.person(0)
    stage.show(0, participant)
    assert stage.show(5, participant, stage.person(300, side=200)) == [participant]
    assert stage.selector.status.larger_face_seen


def test_a_picture_gives_way_to_a_larger_live_face_for_good(stage):
    poster = stage.person(0, has_moved=False)
    visitor = stage.person(300, side=200)
    stage.show(0, poster)
    assert stage.show(2, poster, visitor) == [visitor]
    assert stage.show(3, poster, visitor) == [visitor]
    assert poster.is_static


@pytest.mark.parametrize(
    ("time", "side", "has_moved"),
    [(0.5, 200, True), (2, 120, True), (2, 200, False)],
    ids=["too soon", "hardly larger", "another picture"],
)
def test_a_still_face_stays_unless_it_is_plainly_a_picture_beside_a_larger_person(stage, time, side, has_moved):
    still = stage.person(0, has_moved=False)
    stage.show(0, still)
    assert stage.show(time, still, stage.person(300, side, has_moved)) == [still]


@pytest.mark.parametrize(("later_side", "is_read_again"), [(120, True), (200, False)])
def test_an_earlier_person_gets_their_place_back_unless_they_are_much_smaller(stage, later_side, is_read_again):
    earlier = stage.person(0)
    later = stage.person(300, later_side)
    stage.show(0, earlier)
    stage.show(1, later)
    assert stage.show(2, earlier, later) == [earlier if is_read_again else later]


def test_a_bystander_who_cannot_get_a_place_is_not_worth_tracking(stage):
    bystander = stage.person(300, side=90)
    stage.show(0, stage.person(0), bystander)
    assert stage.selector.plan.unwanted == [stage.tracks[bystander]]


def test_ids_go_on_from_those_of_the_people_who_are_expected():
    expected = Identity(track_at(0).region, last_seen=0, first_seen=0, id=0)
    gallery = Gallery([expected])
    selector = TargetSelector(1, gallery)
    track = track_at(0)
    stranger = Identity(track.region, last_seen=0, first_seen=0)
    selector.update({stranger: track}, 0)
    assert stranger.id == 1
