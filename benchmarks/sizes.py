"""The size and latency of the default networks and the papers', with random weights, on a data set's windows."""

import argparse
from functools import partial
from pathlib import Path

import numpy as np
from common import race
from graphs import windows

from gestkit import datasets, networks
from gestkit.runtime.archive import ENCODER, HEAD
from gestkit.runtime.graph import Graph
from gestkit.sources import open_source
from gestkit.training.export import export, quantise
from gestkit.training.machine import quiet
from gestkit.training.planner import PAPERS, Planner
from gestkit.types import spread

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("data", type=Path, nargs="+")


def run(graphs: dict[str, Graph], window: np.ndarray) -> None:
    graphs[HEAD](graphs.get(ENCODER, np.asarray)(window)[None])


for data in parser.parse_args().data:
    takes = datasets.load(data)
    sample = [[open_source(clip.path, clip.hints) for clip in take.clips] for take in spread(takes, 20)]
    default = Planner(None, "default", {}, 0, None, "cpu")
    paper = Planner(PAPERS[next(iter(default.frontends(sample, ()).values())).kind], "default", {}, 0, None, "cpu")
    for planner in default, paper:
        name, frontend = next(iter(planner.frontends(sample, ()).items()))
        plan, (inputs, _) = planner.draft(name, frontend, len(takes)), windows(data, frontend, 4)
        classes = len({take.label for take in takes})
        network = networks.build(plan.network, inputs[0].shape, classes, plan.options.model_dump()).eval()
        with quiet():
            files = export(network, inputs[:1])
            files = quantise(files, inputs) if planner is paper else files
        call = partial(run, {part: Graph(graph, 1) for part, graph in files.items()}, inputs[0])
        size = sum(map(len, files.values()))
        milliseconds = race({"": call}, 50)[""]
        print(f"{data}, {plan.network}: {network.size:,} parameters, {size / 1e3:,.0f} KB, {milliseconds:.2f} ms")
