from types import SimpleNamespace

import pytest

from lineament.measures.events import EventFinder, FaceSummary, Moment


def events_in(story):
    """A character for each tenth of a second: `o` is open eyes, `-` shut, `.` no face, `|` a cut."""
    finder = EventFinder()
    events = []
    number = 0
    for shot, part in enumerate(story.split("|")):
        for state in part:
            number += 1
            faces = [] if state == "." else [SimpleNamespace(id=0, blinking=state == "-")]
            events += finder.update(Moment(number, (number - 1) / 10, number / 10, shot), faces)
    return events + finder.finish()


@pytest.mark.parametrize(
    ("story", "expected"),
    [
        ("", []),
        ("oo--oo", [("blink", 3, 4), ("present", 1, 6)]),
        ("o" + "-" * 600, [("closure", 2, 601), ("present", 1, 601)]),
        (".o-.o", [("blink", 3, 3), ("present", 2, 3), ("present", 5, 5)]),
        ("oo|oo", [("present", 1, 2), ("cut", 3, 3), ("present", 3, 4)]),
    ],
)
def test_each_event_is_told_once(story, expected):
    found = [(event.kind, event.first.number, event.last.number) for event in events_in(story)]
    assert found == expected


def test_the_blink_rate_is_over_the_time_seen():
    summary = FaceSummary()
    for event in events_in("oooo-ooooo" + "." * 50 + "oo--o" + "-" * 15):
        summary.add(event)
    assert (summary.seconds_seen, summary.blinks_per_minute) == pytest.approx((3, 40))
    assert summary.closures == 1
