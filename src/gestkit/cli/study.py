"""The command that runs a study."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from gestkit.cli import show
from gestkit.cli.options import Channels, Device, Json, Partial, Rate, Settings, Weights, settings_in


def study(
    name: Annotated[str | None, Argument(help="One of --list, or a Python file that declares STUDY.")] = None,
    data: Annotated[Path | None, Argument(help="A data set, with its test split if it has one.")] = None,
    out: Annotated[Path, Option("--out", "-o", help="The folder for tables, and to resume from.")] = Path("studies"),
    listing: Annotated[bool, Option("--list", help="List the papers' studies.")] = False,
    estimate: Annotated[bool, Option("--estimate", help="Only say what it would cost.")] = False,
    epochs: Annotated[int | None, Option(help="In place of the recipe's.")] = None,
    seeds: Annotated[int | None, Option(help="Runs of each row. A verdict needs at least two.")] = None,
    folds: Annotated[int | None, Option(help="For cross-validation on the training part. 0 leaves it out.")] = None,
    pixels: Annotated[int | None, Option(help="The side of each frame or spectrogram.")] = None,
    takes: Annotated[int | None, Option(help="At most so many of each label, besides the test split.")] = None,
    cached: Annotated[bool, Option("--cached", help="Freeze the backbone, and run it once for each take.")] = False,
    components: Annotated[int | None, Option(help="Reduce a frozen backbone's features to so many.")] = None,
    recipe: Annotated[str | None, Option(help="paper, or default for ours, which suits short runs.")] = None,
    settings: Settings = None,
    modality: Annotated[str, Option(help="With commas. By default, those of the study's that DATA has.")] = "",
    seed: Annotated[int, Option(help="Of the split and the first run.")] = 0,
    weights: Weights = None,
    device: Device = "auto",
    rate: Rate = None,
    channels: Channels = None,
    partial: Partial = False,
    as_json: Json = False,
) -> None:
    """Run one of the papers' experiments, or your own. If it is interrupted, the same command resumes it."""
    from gestkit import studies

    if listing or name is None:
        for key, each in studies.STUDIES.items():
            show.result({"name": key, "title": each.title}, as_json, lambda v: print(f"{v['name']:20}{v['title']}"))
        return
    results = studies.run(
        name,
        data,
        out,
        epochs=epochs,
        seeds=seeds,
        folds=folds,
        pixels=pixels,
        takes=takes,
        cached=cached,
        components=components,
        recipe=recipe,
        settings=settings_in(settings),
        modality=modality,
        seed=seed,
        estimate=estimate,
        weights=weights,
        device=device,
        rate=rate,
        channels=channels,
        partial=partial,
    )
    if as_json or results.lines:
        show.result(asdict(results), as_json, lambda _: print(studies.markdown(results), end=""))
