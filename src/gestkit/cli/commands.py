"""The commands. Each imports what it needs when it runs, so that the others start quickly."""

from contextlib import nullcontext
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

import gestkit
from gestkit.cli import inspect, sensors, show, studio, study
from gestkit.cli.options import (
    Channels,
    Data,
    Device,
    Json,
    Mirror,
    ModelFile,
    Out,
    Partial,
    Rate,
    Seed,
    Settings,
    Weights,
    names_in,
    settings_in,
)

app = typer.Typer(
    help="Turn a radar or a camera into a gesture controller.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)


def _show_version(is_wanted: bool) -> None:
    if is_wanted:
        from importlib.metadata import version

        print(f"gestkit {version('gestkit')}")
        raise typer.Exit


@app.callback()
def _options(
    _: Annotated[bool, Option("--version", callback=_show_version, help="Print it.")] = False,
) -> None:
    pass


@app.command()
def demo(as_json: Json = False) -> None:
    """Simulate people, train, evaluate on other simulated people, and watch one of them."""
    from gestkit.demo import run

    for result in run():
        show.result(result, as_json, show.demo)


@app.command()
def train(
    data: Data,
    out: Out,
    model: Annotated[
        str | None, Option(help="A paper's network: radar-vit or gestformer. The default is a compact one.")
    ] = None,
    modality: Annotated[
        str,
        Option(
            help="Any of radar, color, depth, ir, normals, flow and landmarks, with commas. The default suits DATA."
        ),
    ] = "",
    epochs: Annotated[int | None, Option(help="The default suits the data set's size.")] = None,
    seed: Seed = 0,
    recipe: Annotated[str, Option(help="default, or paper for the paper's own.")] = "default",
    settings: Settings = None,
    validation: Annotated[float, Option(help="The share of takes to hold out. 0 trains on all.")] = 0.15,
    false_per_hour: Annotated[
        float | None, Option(help="Set the stream's threshold to allow this many events an hour on idle recordings.")
    ] = None,
    weights: Weights = None,
    device: Device = "auto",
    metrics: Annotated[
        Path | None,
        Option(metavar="FILE.csv", help="For each epoch's loss and accuracy. By default, beside MODEL."),
    ] = None,
    tensorboard: Annotated[Path | None, Option(metavar="FOLDER", help="Also write them for TensorBoard.")] = None,
    rate: Rate = None,
    channels: Channels = None,
    partial: Partial = False,
    as_json: Json = False,
) -> None:
    """Train a model. If it is interrupted, the same command resumes it."""
    from gestkit.training.team import Team

    trained = gestkit.train(
        data,
        out,
        model=model,
        modality=modality,
        epochs=epochs,
        seed=seed,
        recipe=recipe,
        settings=settings_in(settings),
        validation=validation,
        false_per_hour=false_per_hour,
        weights=weights,
        device=device,
        metrics=metrics or out.parent / f"{out.stem}.metrics.csv",
        tensorboard=tensorboard,
        rate=rate,
        channels=channels,
        partial=partial,
    )
    if Team.launched().leads:
        show.result(gestkit.inspect(trained.path) | {"advice": list(map(asdict, trained.advice))}, as_json, show.model)


@app.command()
def adapt(
    model: ModelFile,
    data: Data,
    out: Out,
    seed: Seed = 0,
    rate: Rate = None,
    channels: Channels = None,
    partial: Partial = False,
    as_json: Json = False,
) -> None:
    """Fit a model to a new person, or add a gesture, from about five takes of each."""
    adapted = gestkit.adapt(model, data, out, seed=seed, rate=rate, channels=channels, partial=partial)
    show.result(gestkit.inspect(adapted.path), as_json, show.model)


@app.command()
def evaluate(
    model: ModelFile,
    data: Data,
    events: Annotated[bool, Option("--events", help="Watch each recording as a stream, and score the events.")] = False,
    split: Annotated[str | None, Option(help="train, validation, test or all. By default test, else all.")] = None,
    report: Annotated[Path | None, Option(metavar="FILE.html", help="Also write the results as a page.")] = None,
    mirror: Mirror = False,
    device: Device = "auto",
    rate: Rate = None,
    channels: Channels = None,
    partial: Partial = False,
    as_json: Json = False,
) -> None:
    """Score a model on every take of a data set."""
    score, for_people = (gestkit.evaluate_events, show.event_scores) if events else (gestkit.evaluate, show.evaluation)
    if report:
        from gestkit.report import check_target, write

        check_target(report)
    loaded = gestkit.load(model, mirror=mirror, device=device)
    result = score(loaded, data, split=split, rate=rate, channels=channels, partial=partial)
    try:
        show.result(asdict(result), as_json, for_people)
    finally:  # Also if whatever reads the scores has had enough, as head does.
        if report:
            write(result, loaded, report)


@app.command()
def predict(
    model: ModelFile,
    files: Annotated[list[str], Argument(help="One take each.")],
    mirror: Mirror = False,
    device: Device = "auto",
    rate: Rate = None,
    channels: Channels = None,
    as_json: Json = False,
) -> None:
    """Give the most likely label for each take."""
    loaded = gestkit.load(model, mirror=mirror, device=device)
    for path, prediction in zip(files, loaded.predict_many(files, rate=rate, channels=channels), strict=True):
        show.result({"path": path, **asdict(prediction)}, as_json, show.prediction)


@app.command()
def watch(
    model: ModelFile,
    source: Annotated[str, Argument(help="A recording, or a device such as camera:0, audio:, serial:PORT or sim:.")],
    actions: Annotated[Path | None, Option(help="A TOML file of what to do on each gesture.")] = None,
    threshold: Annotated[float | None, Option(help="The confidence that an event needs, from 0 to 1.")] = None,
    mirror: Mirror = False,
    device: Device = "auto",
    rate: Rate = None,
    channels: Channels = None,
    as_json: Json = False,
) -> None:
    """Give one event for each gesture, live."""
    from gestkit.actions import load

    loaded = gestkit.load(model, mirror=mirror, device=device)
    with nullcontext() if actions is None else load(actions, loaded.labels) as act:
        for event in loaded.watch(
            source, rate=rate, channels=channels, threshold=threshold, repeat=act.repeats if act else None
        ):
            if act:
                act(event)
            show.result(asdict(event), as_json, show.event)


@app.command()
def fuse(
    models: Annotated[list[Path], Argument(help="Two or more models with the same labels.")],
    out: Out,
    as_json: Json = False,
) -> None:
    """Join models into one, which averages their probabilities."""
    show.result(gestkit.inspect(gestkit.fuse(models, out).path), as_json, show.model)


@app.command()
def export(
    model: ModelFile,
    out: Annotated[Path, Option("--out", "-o", metavar="FILE.onnx", help="The file to write.")],
    data: Annotated[Path | None, Argument(help="A data set or a take to check it on. Else input is made up.")] = None,
    samples: Annotated[
        Path | None, Option(metavar="FILE.npz", help="Also write those takes' inputs and probabilities.")
    ] = None,
    rate: Rate = None,
    channels: Channels = None,
    as_json: Json = False,
) -> None:
    """Write a model as one plain ONNX file, with its card in the metadata."""
    exported = gestkit.export(model, out, data, samples=samples, rate=rate, channels=channels)
    show.result(exported, as_json, show.export)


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
    gestkit.simulate(out, people=people, takes=takes, sensors=names_in(sensor), first_person=first_person, seed=seed)
    show.result(gestkit.inspect(out, quick=True), as_json, inspect.facts)


app.command()(inspect.inspect)
app.command()(studio.studio)
app.command()(study.study)
app.command()(sensors.record)
app.command()(sensors.devices)
