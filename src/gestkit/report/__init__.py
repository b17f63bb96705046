"""An evaluation as one HTML file, which has no script and loads nothing."""

from os import PathLike
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined

from gestkit.errors import GestkitError
from gestkit.evaluation import Evaluation, EventEvaluation
from gestkit.files import atomic
from gestkit.report import events, takes
from gestkit.runtime.model import Model

__all__ = ["check_target", "write"]


def write(result: Evaluation | EventEvaluation, model: Model | str | Path, path: str | PathLike[str]) -> Path:
    """Write the report on what `evaluate` or `evaluate_events` gave for `model`, and return its path.

    Recordings are read again: a few for the pictures, and for events all of them, to try other thresholds.
    """
    check_target(path := Path(path))
    model = model if isinstance(model, Model) else Model(model)
    if isinstance(result, Evaluation):
        template, content = "takes.html", takes.content(result)
    else:
        template, content = "events.html", events.content(result, model)
    page = _templates().get_template(template).render(content, result=result, name=model.path.name, card=model.card)
    try:
        with atomic(path) as file:
            file.write(page.encode(errors="replace"))  # A file's name need not be valid Unicode.
    except OSError as error:
        raise GestkitError(path, f"cannot be written ({error.strerror})", "Choose another place") from error
    return path


def check_target(path: Path) -> None:
    """Refuse a name that is not a page's, so that a slip cannot replace a model or a recording."""
    if path.suffix.lower() not in (".html", ".htm") or path.is_dir():
        raise GestkitError(path, "is not the name of an HTML file", "Give one such as report.html")


def _templates() -> Environment:
    templates = Environment(
        loader=PackageLoader(__name__), autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    templates.filters |= {
        "percent": _percent,
        "place": lambda fraction: f"{fraction:.2%}",
        "number": lambda value: f"{value:,.{0 if value >= 100 or value == int(value) else 1}f}",
        "counted": lambda count, noun: f"{count:,} {noun}{'s' * (count != 1)}",
        "clock": lambda seconds: f"{seconds // 60:.0f}:{int(seconds % 60):02}",
    }
    return templates


def _percent(fraction: float) -> str:
    """Only all is 100%, and only none is 0%."""
    return f"{fraction:.0%}" if fraction in (0, 1) else f"{min(max(round(fraction, 9), 0.001), 0.999):.1%}"
