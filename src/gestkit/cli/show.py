"""Results on standard output, as JSON or for people."""

import json
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

Result = Mapping[str, Any]


def result(values: Result, as_json: bool, for_people: Callable[[Result], None]) -> None:
    if as_json:
        print(json.dumps(values), flush=True)
    else:
        for_people(values)


def model(values: Result) -> None:
    print(f"{values['path']}: {values['parameters']:,} parameters")
    print(f"labels: {', '.join(values['labels'])}")
    for name, branch in values["branches"].items():
        checked, bits = branch["validation"], "8-bit" if branch["quantised"] else "float"
        print(f"{name}: {branch['network']} ({bits}) for {branch['input']}, trained on {branch['takes']} takes")
        if checked["n"]:
            print(f"  {checked['accuracy']:.1%} right on {checked['n']} held-out takes: {checked['held_out']}")
            if checked["finished"]:
                print("  and then trained on those too")
        else:
            print("  not validated: no takes were held out")
        if branch["weight"] < 1:
            print(f"  weight among the modalities: {branch['weight']:g}")
    for advice in values.get("advice", ()):
        print(f"advice: {advice['text']}")


def prediction(values: Result) -> None:
    missing = f", without {' and '.join(values['missing'])}" if values["missing"] else ""
    print(f"{values['path']}: {values['label']} ({values['confidence']:.0%}{missing})")


def export(values: Result) -> None:
    checked = values["checked"]
    takes = "made-up input" if checked["made_up"] else f"{checked['takes']} take{'s' * (checked['takes'] > 1)}"
    print(f"{values['path']}: within {checked['largest_difference']:.0e} of the model's probabilities on {takes}")
    for name, form in values["inputs"].items():
        print(f"input {name}: {form['dtype']} {tuple(form['shape'])}")
    print(f"labels: {', '.join(values['labels'])}")


def evaluation(values: Result) -> None:
    print(_accuracy(values))
    if values["in_training"]:
        print(f"{values['in_training']} of them were also in training.")
    groups = {"label": values["classes"], "person": values["people"], "modalities": values["branches"]}
    for title, rows in groups.items():
        if len(rows) > (title == "modalities"):
            columns = [key for key in ("accuracy", "precision", "recall", "f1") if key in next(iter(rows.values()))]
            cells = ([name, row["n"], *(f"{row[key]:.3f}" for key in columns)] for name, row in rows.items())
            _table([title, "takes", *columns], cells)
    numbers = range(1, len(values["labels"]) + 1)
    counts = zip(numbers, values["labels"], values["confusion"], strict=True)
    _table(["label \\ answer", *numbers], ([f"{i:>2} {label}", *(n or "." for n in row)] for i, label, row in counts))


def event(values: Result) -> None:
    print(_event(values), flush=True)


def event_scores(values: Result) -> None:
    low, high = values["false_per_hour_interval"]
    print(f"{values['right']} of {values['n']} gestures found in {values['hours'] * 60:.1f} minutes")
    print(f"precision {values['precision']:.3f}, recall {values['recall']:.3f}, F1 {values['f1']:.3f}")
    print(f"False events: {values['false']}, of which duplicates: {values['duplicates']}")
    print(f"{values['false_per_hour']:.1f} false an hour (95% interval {low:.1f} to {high:.1f})")
    if values["median_delay"] is not None:
        print(f"median delay {values['median_delay']:.2f} s after the gesture's end")
    if values["levenshtein"] is not None:
        print(f"Levenshtein accuracy {values['levenshtein']:.3f}")


def demo(values: Result) -> None:
    if "accuracy" in values:
        print(f"{values['modality']}, on unseen simulated people: {_accuracy(values)}", flush=True)
    elif "time" in values:
        print(f"{_event(values)}  simulated: {values['simulated']}", flush=True)
    else:
        print(
            f"A simulated {values['simulated']} is recognised as {values['label']} ({values['confidence']:.0%})",
            flush=True,
        )


def _event(values: Result) -> str:
    return f"{values['time']:8.2f} s  {values['label']} ({values['confidence']:.0%}{', held' * values['repeat']})"


def _accuracy(scores: Result) -> str:
    low, high = scores["interval"]
    return f"{scores['accuracy']:.1%} right of {scores['n']} takes (95% interval {low:.1%} to {high:.1%})"


def _table(header: Sequence[object], rows: Iterable[Sequence[object]]) -> None:
    from rich.console import Console
    from rich.table import Column, Table

    columns = (Column(str(name), justify="right" if i else "left") for i, name in enumerate(header))
    table = Table(*columns, box=None, pad_edge=False)
    for row in rows:
        table.add_row(*map(str, row))
    # Wider than any terminal, as a table squeezed to fit would lose digits.
    Console(markup=False, highlight=False, emoji=False, width=10_000).print("", table)
