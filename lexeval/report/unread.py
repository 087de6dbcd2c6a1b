"""The warning that a score measures how answers were worded, and not whether they were right."""

from lexeval._support.display import NOT_MEANINGFUL
from lexeval.results.result import Result


def mostly_unread(run: Result) -> list[str]:
    """Return one warning if no label could be read from more than half of a run's answers, and none otherwise."""
    marks = run.marks()
    unread, scored = marks.read["none"], len(marks.places)
    if 2 * unread <= scored:
        return []
    return [
        f"{NOT_MEANINGFUL}: {unread:,} of {scored:,} answers could not be read, and count as wrong. Look at the raw "
        "answers to see why. They may be blank, refused, incomplete, or not in the form that the prompt asks for."
    ]
