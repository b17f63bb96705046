"""Results as Markdown, which is also what is printed, and as CSV."""

import csv
import io
import re
from collections.abc import Mapping, Sequence

from gestkit.recording.names import is_formula
from gestkit.studies.material import RANDOM, TEST, VALIDATION
from gestkit.studies.results import Line, Results, Score, Verdict

METRICS = {"Precision": "precision", "Recall": "recall", "F1": "f1"}
NOISE = (
    "Differences are in points, with a 95% interval for the spread between runs and the draw of takes. "
    "It does not cover other people, or make up for asking several questions at once."
)


def markdown(results: Results) -> str:
    blocks = [f"# {_text(results.name)}: {_text(results.title)}"]
    parts = [part for part in (RANDOM, TEST) if any(part in line.scores for line in results.lines)]
    for part in parts:
        takes = max(line.scores[part].n for line in results.lines if part in line.scores)
        rows = [_cells(line, part, is_first=part == parts[0]) for line in results.lines]
        blocks += [f"## The {part}: {takes:,} takes, in per cent", _table(rows)]
    if not parts:
        blocks.append(_table([_cells(line, None, is_first=True) for line in results.lines]))
    if results.best:
        blocks.append(f"Best on validation: {_text(results.best.name)}.")
    if results.verdicts:
        blocks += ["## Verdicts", _table(list(map(_verdict, results.verdicts))), NOISE]
    facts = [*(f"{name}: {value}" for name, value in results.protocol.items()), *results.notes]
    return "\n\n".join([*blocks, "## Method", "\n".join(f"- {_text(fact)}" for fact in facts)]) + "\n"


def spreadsheet(results: Results) -> str:
    """A row for each line and scored part. Our scores are fractions, and the paper's are as it prints them."""
    rows = [
        {"row": line.name, "part": part}
        | (vars(score) | {"runs": " ".join(f"{run:.4f}" for run in score.runs)} if score else {})
        | {key: vars(line)[key] for key in ("parameters", "macs", "milliseconds") if vars(line)[key] is not None}
        | {f"paper {column}": figure for column, figure in line.published.items()}
        | {name.lower(): value for name, value in results.protocol.items()}
        for line in results.lines
        for part, score in line.scores.items() or [("", None)]
    ]
    text, columns = io.StringIO(), _columns(rows)
    cells: list[Sequence[object]] = [columns, *([row.get(column) for column in columns] for row in rows)]
    csv.writer(text).writerows([_inert(cell) if isinstance(cell, str) else cell for cell in row] for row in cells)
    return text.getvalue()


def _cells(line: Line, part: str | None, *, is_first: bool) -> dict[str, str]:
    cells = {"Row": line.name} | ({"Parameters": f"{line.parameters:,}"} if is_first else {})
    if is_first and VALIDATION in line.scores:
        cells["Validation"] = _accuracy(line.scores[VALIDATION])
    if score := line.scores.get(part or ""):
        cells |= {"Accuracy": _accuracy(score)} | {name: f"{100 * vars(score)[m]:.1f}" for name, m in METRICS.items()}
    if line.macs is not None:
        cells["GMACs"] = f"{line.macs / 1e9:.4g}"
    if is_first and line.milliseconds is not None:
        cells["ms"] = f"{line.milliseconds:.3g}"
    return cells | {f"Paper's {column}": figure for column, figure in line.published.items() if is_first}


def _accuracy(score: Score) -> str:
    return f"{100 * score.accuracy:.1f}" + ("" if score.deviation is None else f" ± {100 * score.deviation:.1f}")


def _verdict(verdict: Verdict) -> dict[str, str]:
    return {
        "Claim": verdict.claim,
        "Row": verdict.line,
        "Against": verdict.against,
        "On the": verdict.part,
        "Difference": f"{100 * verdict.difference:+.1f}",
        "Interval": " to ".join(f"{100 * end:+.1f}" for end in verdict.interval or ()),
        "Verdict": verdict.verdict,
    }


def _columns(rows: Sequence[Mapping[str, object]]) -> list[str]:
    return list(dict.fromkeys(column for row in rows for column in row))


def _table(rows: Sequence[Mapping[str, str]]) -> str:
    """Padded, so that it reads as well in a terminal."""
    columns = _columns(rows)
    cells = [list(map(_text, columns)), *([_text(row.get(column, "")) for column in columns] for row in rows)]
    widths = [max(3, *map(len, column)) for column in zip(*cells, strict=True)]
    cells.insert(1, ["-" * width for width in widths])
    return "\n".join(f"| {' | '.join(map(str.ljust, row, widths))} |" for row in cells)


def _text(text: str) -> str:
    """As text, not as Markdown or HTML. An underscore within a word means nothing to either."""
    return re.sub(r"[\\`*\[\]<>|&~]|(?<![^\W_])_|_(?![^\W_])", r"\\\g<0>", " ".join(text.split()))


def _inert(cell: str) -> str:
    """So that a spreadsheet shows it and does not run it, wherever its locale splits cells."""
    return re.sub(r"(^|[,;\t|\r\n])", r"\1'", cell) if is_formula(cell) else cell
