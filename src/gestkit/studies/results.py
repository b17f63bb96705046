"""A study's answers as scores, and as verdicts on its claims."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import combinations
from typing import Literal

import numpy as np

from gestkit.evaluation.metrics import confusion, summarise
from gestkit.runtime.recogniser import late_fusion
from gestkit.studies.job import Outcome
from gestkit.studies.material import RANDOM, TEST, VALIDATION
from gestkit.studies.study import Claim, Study

Answers = dict[str, tuple[int, int]]
"""One run's true and given class for each take."""


@dataclass(frozen=True)
class Score:
    """Means over runs, or over folds. Precision, recall and F1 are also means over classes."""

    n: int
    runs: list[float]
    accuracy: float
    deviation: float | None
    precision: float
    recall: float
    f1: float


@dataclass(frozen=True)
class Line:
    name: str
    parameters: int
    published: dict[str, str]
    scores: dict[str, Score] = field(default_factory=dict)
    macs: int | None = None
    milliseconds: float | None = None


@dataclass(frozen=True)
class Verdict:
    claim: str
    line: str
    against: str
    part: str
    difference: float
    interval: tuple[float, float] | None
    verdict: Literal["helps", "hurts", "within noise", "needs more seeds"]


@dataclass(frozen=True)
class Results:
    name: str
    title: str
    protocol: dict[str, str]
    notes: list[str]
    lines: list[Line] = field(default_factory=list)
    verdicts: list[Verdict] = field(default_factory=list)
    estimate: float = 0.0
    """The seconds of work that were expected at the start."""

    @property
    def best(self) -> Line | None:
        """By validation. Nothing is ever chosen by a test score."""
        validated = [line for line in self.lines if VALIDATION in line.scores]
        return max(validated, key=lambda line: line.scores[VALIDATION].accuracy) if len(validated) > 1 else None


def published(study: Study, name: str) -> dict[str, str]:
    return {column: str(figure) for column, figure in study.published.get(name, {}).items()}


class Tally:
    """The `outcomes` of each row and modality, fused in every combination of modalities."""

    def __init__(self, study: Study, outcomes: Mapping[tuple[str, str], Sequence[Outcome]], folds: int) -> None:
        self.study, self.folds = study, folds
        self.modalities = tuple(dict.fromkeys(modality for _, modality in outcomes))
        self.answers: dict[str, dict[str, list[Answers]]] = {}
        self.lines = []
        for fused in (c for size in range(len(self.modalities)) for c in combinations(self.modalities, size + 1)):
            for row in study.rows:
                name, branches = self.name(row.name, fused), [outcomes[row.name, modality] for modality in fused]
                parts = {part: self._fuse(branches, part) for part in (VALIDATION, RANDOM, TEST)}
                self.answers[name] = {part: runs for part, runs in parts.items() if runs and all(runs)}
                scores = {part: self._score(runs) for part, runs in self.answers[name].items()}
                self.lines.append(Line(name, sum(b[0].parameters for b in branches), published(study, name), scores))

    def verdicts(self) -> Iterator[Verdict]:
        """On each claim, for each modality and for all fused. Fusion has to beat every one of its modalities."""
        singles = [(modality,) for modality in self.modalities]
        claims = [
            Claim(claim.name, self.name(claim.row, fused), self.name(claim.against, fused))
            for claim in self.study.claims
            for fused in dict.fromkeys([*singles, self.modalities])
        ]
        for row in self.study.rows if len(singles) > 1 else ():
            claims += [Claim("Fusion", self.name(row.name, self.modalities), self.name(row.name, s)) for s in singles]
        for claim in claims:
            ours, theirs = self.answers[claim.row], self.answers[claim.against]
            for part in [part for part in (RANDOM, TEST) if part in ours and part in theirs]:
                takes = sorted(set(ours[part][0]) & set(theirs[part][0]))
                right = (np.array([[r[t][0] == r[t][1] for t in takes] for r in side[part]]) for side in (ours, theirs))
                yield judge(claim, part, *right)

    def name(self, row: str, fused: Sequence[str]) -> str:
        is_plain = len(self.study.modalities) <= 1 and len(self.modalities) == 1
        return row if is_plain else f"{row}: {'+'.join(fused)}"

    def _fuse(self, branches: Sequence[Sequence[Outcome]], part: str) -> list[Answers]:
        """For each run that scored `part`, the answers on the takes that every branch scored."""
        fused = []
        for outcomes in zip(*branches, strict=True):
            if all(part in outcome.answers for outcome in outcomes):
                votes = [outcome.answers[part] for outcome in outcomes]
                takes = [take for take in votes[0] if all(take in vote for vote in votes)]
                given = (int(late_fusion(np.array(vote[take][1]) for vote in votes).argmax()) for take in takes)
                fused.append({take: (votes[0][take][0], answer) for take, answer in zip(takes, given, strict=True)})
        return fused[-self.folds :] if part == VALIDATION and self.folds else fused

    @staticmethod
    def _score(runs: Sequence[Answers]) -> Score:
        pairs = [np.array(list(answers.values())) for answers in runs]
        summaries = [summarise(confusion(pair[:, 0], pair[:, 1], pair.max() + 1)) for pair in pairs]
        accuracies = [summary.accuracy for summary in summaries]
        accuracy, *others = np.mean([(s.accuracy, s.precision, s.recall, s.f1) for s in summaries], axis=0).tolist()
        deviation = float(np.std(accuracies, ddof=1)) if len(runs) > 1 else None
        return Score(len(set().union(*runs)), accuracies, accuracy, deviation, *others)


def judge(claim: Claim, part: str, ours: np.ndarray, theirs: np.ndarray) -> Verdict:
    """From whether each (run, take) was right. The 95% interval is Welch's, over both runs and paired takes."""
    from scipy.special import stdtrit

    by_take = ours.mean(0) - theirs.mean(0)
    difference, about = float(by_take.mean()), (claim.name, claim.row, claim.against, part)
    samples = ours.mean(1), theirs.mean(1), by_take
    if min(map(len, samples)) < 2:
        return Verdict(*about, difference, None, "needs more seeds")
    variances = np.array([sample.var(ddof=1) / len(sample) for sample in samples]) + 1e-30
    freedom = variances.sum() ** 2 / (variances**2 / [len(sample) - 1 for sample in samples]).sum()
    reach = float(stdtrit(freedom, 0.975) * variances.sum() ** 0.5)
    low, high = difference - reach, difference + reach
    return Verdict(*about, difference, (low, high), "helps" if low > 0 else "hurts" if high < 0 else "within noise")
