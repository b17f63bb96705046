"""What a data set holds, and everything that would spoil training or flatter a score, all at once."""

import hashlib
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict, replace
from typing import Any

import numpy as np

from gestkit import datasets
from gestkit.errors import GestkitError
from gestkit.inspection.leaks import Content, duplicates, leaks
from gestkit.inspection.problem import Problem
from gestkit.inspection.recording import describe
from gestkit.progress import some, track
from gestkit.types import IDLE, Clip, Take

Facts = dict[str, Any]
AND = " and "


def counts(takes: Sequence[Take]) -> Facts:
    def tally(values: Iterable[str | None]) -> dict[str, int]:
        return dict(Counter(filter(None, values)))

    by_person = defaultdict(list)
    for take in takes:
        by_person[take.person].append(take.label)
    return {
        "kind": "dataset",
        "takes": len(takes),
        "labels": tally(take.label for take in takes),
        "people": tally(take.person for take in takes),
        "splits": tally(take.split for take in takes),
        "labels_by_person": {person: tally(labels) for person, labels in by_person.items() if person},
    }


def audit(takes: Sequence[Take], errors: Iterable[GestkitError] = ()) -> Facts:
    """The counts, and what reading each recording once shows. `errors` were met while listing the takes."""
    users: dict[Clip, list[tuple[Take, Clip]]] = defaultdict(list)
    for take in takes:
        for clip in take.clips:
            users[Clip(clip.path, hints=clip.hints)].append((take, clip))
    errors, faults, contents = list(errors), [], list[Content]()
    sensors: dict[Take, list[Facts]] = defaultdict(list)
    for whole, uses in track(list(users.items()), "Reading takes"):
        try:
            facts, digest = _read(whole)
        except GestkitError as error:
            errors.append(error)
            continue
        expected = ("still", "empty") if all(take.label == IDLE for take, _ in uses) else ()
        faults += [{"path": str(whole), **fault} for fault in facts["problems"] if fault["kind"] not in expected]
        duration = facts.get("duration", 1.0)
        for take, clip in uses:
            sensors[take].append(facts)
            if clip.start >= duration or 1.5 * duration + 1 < clip.end < np.inf:
                cause = f"lies past the end of the recording, which lasts {duration:.1f} s"
                errors.append(GestkitError(clip, cause, "Give start and end in seconds"))
            else:
                contents.append(Content(digest, clip.start, min(clip.end, duration), take, clip))

    unreadable = {str(error): {"path": error.subject, "cause": error.cause, "remedy": error.remedy} for error in errors}
    found = counts(takes) | {"sensors": _by_sensor(sensors), "unreadable": list(unreadable.values()), "faults": faults}
    found |= {"duplicates": duplicates(contents), "leaks": leaks(takes, contents)}
    return found | {"problems": [asdict(problem) for problem in _problems(found)]}


def _read(clip: Clip) -> tuple[Facts, str]:
    """The facts, and a hash of the decoded content, so that a copy in another format still matches."""
    digest = hashlib.sha256()
    facts = describe(clip, lambda chunk: digest.update(np.ascontiguousarray(chunk.data).data))
    return facts, digest.hexdigest()


def _by_sensor(sensors: dict[Take, list[Facts]]) -> dict[str, Facts]:
    """The commonest first, each with its lowest and highest rate, and its frame sizes."""
    groups = defaultdict(list)
    for take, streams in sensors.items():
        groups[AND.join(sorted(stream["description"] for stream in streams))].append(take)
    found = {}
    for name, takes in sorted(groups.items(), key=lambda group: -len(group[1])):
        streams = [stream for take in takes for stream in sensors[take]]
        rates = sorted(stream["rate"] for stream in streams if "rate" in stream)
        sizes = sorted({(stream["width"], stream["height"]) for stream in streams if "width" in stream})
        found[name] = {"takes": len(takes), "example": str(takes[0].path), "rates": rates[:1] + rates[-1:]}
        found[name]["sizes"] = list(map(list, sizes))
    return found


def _problems(found: Facts) -> Iterator[Problem]:
    """A line for each kind of finding."""
    if unreadable := found["unreadable"]:
        yield Problem("unreadable", f"{_takes(len(unreadable))} cannot be read", "Repair or remove each")
    usual = next(iter(found["sensors"]), "")
    # A take with further streams lacks nothing.
    if others := [(name, kind) for name, kind in found["sensors"].items() if {*usual.split(AND)} - {*name.split(AND)}]:
        odd = some([f"{_takes(kind['takes'])} of {name} ({kind['example']})" for name, kind in others])
        remedy = "Use one sensor, with the same channels, for every take"
        yield Problem("mixed", f"most takes are {usual}, but it has {odd}", remedy)
    if groups := found["duplicates"]:
        shown = some([" = ".join(group["takes"][:3]) for group in groups], 2)
        yield Problem("duplicates", f"some takes are copies: {shown}", "Keep one of each")
    if groups := [group for group in groups if len(group["labels"]) > 1]:
        shown = some([f"{group['takes'][0]} is {' and '.join(group['labels'])}" for group in groups], 2)
        yield Problem("conflict", f"copies have different labels: {shown}", "Keep the one that is right")
    for kind, what in LEAKS.items():
        alike = [leak for leak in found["leaks"] if leak["kind"] == kind]
        if shared := [f"{leak['what']} ({' and '.join(leak['splits'])})" for leak in alike]:
            yield replace(what, cause=f"{what.cause}: {some(shared, 2)}")
    spellings = defaultdict(list)
    for label in found["labels"]:
        spellings[re.sub(r"[\s_.-]", "", datasets.spelling(label))].append(repr(label))
    if pairs := [" and ".join(labels) for labels in spellings.values() if len(labels) > 1]:
        yield Problem("spelling", f"labels differ only in punctuation: {some(pairs)}", "Spell each gesture one way")
    by_kind = defaultdict(list)
    for fault in found["faults"]:
        by_kind[fault["kind"]].append(fault)
    for kind, (first, *rest) in by_kind.items():
        more = f", and likewise in {len(rest)} more" * bool(rest)
        yield Problem(kind, f"in {first['path']}, {first['cause']}{more}", first["remedy"])


LEAKS = {
    "content": Problem("leak", "the same take is in two splits", "Keep it in one, or the scores will flatter"),
    "overlap": Problem("leak", "stretches of a recording overlap across splits", "Correct their start and end"),
    "person": Problem("leak", "the same person is in two splits", "Split by person to learn how a new one will fare"),
}


def _takes(count: int) -> str:
    return f"{count} take{'s' * (count != 1)}"
