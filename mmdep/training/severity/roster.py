"""Whom a run trained on, so that nobody is later evaluated by a model that has seen them."""

from collections.abc import Mapping, Sequence

from mmdep.base.errors import InputError, some
from mmdep.base.files import digest
from mmdep.base.tables import file_id
from mmdep.corpora.records import Corpus, Recording


def roster(corpus: Corpus, trained_on: Sequence[Recording], inherited: Mapping | None = None) -> dict:
    """`inherited` is the roster of a run whose encoders this one started from."""
    people = {file_id(recording.person) for recording in trained_on} | set(inherited["people"] if inherited else ())
    return {"input": _identity(corpus), "people": sorted(people)}


def seen_by(stored: Mapping, recordings: Sequence[Recording]) -> list[bool]:
    people = set(stored["people"])
    return [file_id(recording.person) in people for recording in recordings]


def is_training_input(stored: Mapping, corpus: Corpus) -> bool:
    return stored["input"] == _identity(corpus)


def refuse_seen(stored: Mapping, evaluated: Sequence[Recording], run: object) -> None:
    seen = [recording.person for recording, was in zip(evaluated, seen_by(stored, evaluated), strict=True) if was]
    if seen:
        raise InputError(
            f"{run} was trained on {some(dict.fromkeys(seen))}, so it cannot be evaluated on them. Take them or their "
            "scores out. If they are other people under the same ids, pass --new-people."
        )


def _identity(corpus: Corpus) -> str:
    return digest(corpus.name, sorted((recording.id, recording.split or "") for recording in corpus.recordings))
