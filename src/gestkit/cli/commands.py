"""The commands. Each imports what it needs when it runs, so that the others start quickly."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

import gestkit
from gestkit.cli import show

app = typer.Typer(
    help="Turn a radar or a camera into a gesture controller.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)

ModelFile = Annotated[Path, Argument(metavar="MODEL", help="A .gest file.")]
Data = Annotated[Path, Argument(help="A folder with a subfolder for each label, or a manifest.")]
Out = Annotated[Path, Option("--out", "-o", help="The model file to write.")]
Json = Annotated[bool, Option("--json", help="Print JSON.")]
Rate = Annotated[float | None, Option(help="Samples or frames a second, for recordings that do not say.")]
Partial = Annotated[bool, Option("--partial", help="Go on when listed recordings are missing.")]
Seed = Annotated[int, Option(help="The same seed gives the same result.")]


@app.command()
def demo(as_json: Json = False) -> None:
    """Simulate people, train, evaluate on other simulated people and recognise."""
    from gestkit.demo import run

    show.result(run(), as_json, show.demo)


@app.command()
def train(
    data: Data,
    out: Out,
    model: Annotated[str | None, Option(help="radar-vit or gestformer. The default suits the sensor.")] = None,
    epochs: Annotated[int | None, Option(help="The default suits the data set's size.")] = None,
    seed: Seed = 0,
    recipe: Annotated[str, Option(help="default, or paper for the paper's own.")] = "default",
    settings: Annotated[
        list[str] | None, Option("--set", metavar="KEY=VALUE", help="Change a network option or part of the recipe.")
    ] = None,
    validation: Annotated[float, Option(help="The share of takes to hold out. 0 trains on all.")] = 0.15,
    weights: Annotated[Path | None, Option(help="The backbone's safetensors file, in place of a download.")] = None,
    device: Annotated[str, Option(help="auto, cpu, cuda or mps.")] = "auto",
    rate: Rate = None,
    partial: Partial = False,
    as_json: Json = False,
) -> None:
    """Train a model. If it is interrupted, the same command resumes it."""
    from gestkit.inspection import describe_model

    trained = gestkit.train(
        data,
        out,
        model=model,
        epochs=epochs,
        seed=seed,
        recipe=recipe,
        settings=dict(map(_setting, settings or [])),
        validation=validation,
        weights=weights,
        device=device,
        rate=rate,
        partial=partial,
    )
    show.result(describe_model(trained), as_json, show.model)


@app.command()
def evaluate(
    model: ModelFile,
    data: Data,
    split: Annotated[str | None, Option(help="train, validation, test or all. By default test, else all.")] = None,
    rate: Rate = None,
    partial: Partial = False,
    as_json: Json = False,
) -> None:
    """Score a model on every take of a data set."""
    show.result(
        asdict(gestkit.evaluate(model, data, split=split, rate=rate, partial=partial)), as_json, show.evaluation
    )


@app.command()
def predict(
    model: ModelFile,
    files: Annotated[list[str], Argument(help="One take each.")],
    rate: Rate = None,
    as_json: Json = False,
) -> None:
    """Give the most likely label for each take."""
    loaded = gestkit.load(model)
    for path in files:
        show.result({"path": path, **asdict(loaded.predict(path, rate=rate))}, as_json, show.prediction)


@app.command()
def inspect(
    path: Annotated[Path, Argument(help="A recording, a model or a data set.")],
    rate: Rate = None,
    partial: Partial = False,
    as_json: Json = False,
) -> None:
    """Say what a recording, a model or a data set holds."""
    found = gestkit.inspect(path, rate=rate, partial=partial)
    show.result(found, as_json, show.model if found["kind"] == "model" else show.facts)


@app.command()
def simulate(
    out: Annotated[Path, Argument(help="A new or empty folder.")],
    people: int = 6,
    takes: Annotated[int, Option(help="Of each gesture, by each person.")] = 5,
    sensor: Annotated[str, Option(help="radar, depth or radar,depth.")] = "radar",
    first_person: Annotated[int, Option(help="Start later to get people that another set does not have.")] = 0,
    seed: Seed = 0,
    as_json: Json = False,
) -> None:
    """Write a data set of the radar paper's 14 gestures, made by simulated people."""
    gestkit.simulate(out, people=people, takes=takes, sensors=_names(sensor), first_person=first_person, seed=seed)
    show.result(gestkit.inspect(out), as_json, show.facts)


def _names(text: str) -> list[str]:
    return [name.strip().lower() for name in text.split(",") if name.strip()]


def _setting(text: str) -> tuple[str, str | list[str]]:
    """KEY=VALUE. A comma makes the value a list."""
    key, equals, value = text.partition("=")
    if not equals:
        raise gestkit.GestkitError(f"--set {text}", "has no value", "Write it as KEY=VALUE")
    return key.strip().lower().replace("-", "_"), _names(value) if "," in value else value.strip()
