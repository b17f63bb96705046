"""A study's table as a picture, with the paper's figures beside ours."""

import io
from collections.abc import Sequence
from contextlib import suppress
from itertools import cycle

import numpy as np
from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from gestkit.studies.results import Line, Results


def png(results: Results) -> bytes:
    lines, picture = results.lines, io.BytesIO()
    with rc_context({"text.parse_math": False}):
        figure = Figure(figsize=(9, 1.9 + 0.36 * len(lines)), layout="constrained")
        if parts := list(dict.fromkeys(part for line in lines for part in line.scores)):
            panels = [figure.subplots()]
            for part, offset in zip(parts, 0.2 * (np.arange(len(parts)) - (len(parts) - 1) / 2), strict=True):
                scores = {i + offset: line.scores[part] for i, line in enumerate(lines) if part in line.scores}
                means, deviations = 100 * np.transpose([(s.accuracy, s.deviation or 0) for s in scores.values()])
                panels[0].errorbar(means, list(scores), xerr=deviations, fmt="o", label=f"Ours, {part}")
            _finish(panels[0], lines, "accuracy", "Accuracy in per cent, with the deviation between runs")
        else:
            panels = list(figure.subplots(1, 2, sharey=True))
            counts = np.transpose([(line.parameters, (line.macs or 0) / 1e9) for line in lines])
            for panel, name, values in zip(panels, ("parameters", "GMACs"), counts, strict=True):
                panel.barh(range(len(lines)), values, 0.5, label="Ours")
                _finish(panel, lines, name, name)
        panels[0].set_yticks(range(len(lines)), [line.name for line in lines])
        panels[0].set_ylim(len(lines) - 0.5, -0.5)
        figure.suptitle(f"{results.name}: {results.title}", fontsize="medium")
        figure.legend(*panels[0].get_legend_handles_labels(), loc="outside lower center", ncols=4, frameon=False)
        figure.savefig(picture, dpi=150)
    return picture.getvalue()


def _finish(panel: Axes, lines: Sequence[Line], quantity: str, label: str) -> None:
    """Mark the published figures whose column is named for `quantity`."""
    columns = dict.fromkeys(column for line in lines for column in line.published if quantity in column)
    for column, marker in zip(columns, cycle("Ds^v")):
        figures = np.full(len(lines), np.nan)
        for index, line in enumerate(lines):
            with suppress(KeyError, ValueError):
                figures[index] = float(line.published[column].partition("±")[0].replace(",", ""))
        name = f"Paper{column.replace(quantity, '')}"
        panel.plot(figures, range(len(lines)), marker, color="black", fillstyle="none", label=name)
    panel.set_xlabel(label)
    panel.grid(alpha=0.3)
