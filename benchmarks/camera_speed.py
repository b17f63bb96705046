"""GestFormer on 40 frames of 224 px: gestkit's graphs against eager float32 PyTorch and a plain ONNX export."""

import argparse
import os
from pathlib import Path

import torch
from common import race
from graphs import network_of, plain_onnx, windows

import gestkit
from gestkit.runtime.archive import ENCODER, HEAD
from gestkit.runtime.graph import Graph
from gestkit.training.export import export, quantise
from gestkit.training.machine import quiet

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("model", type=Path, help="a gestformer, whose weights are used at the larger size")
parser.add_argument("data", type=Path, help="takes for it")
parser.add_argument("--threads", type=int, default=os.cpu_count())
arguments = parser.parse_args()
torch.set_num_threads(arguments.threads)

frontend = next(iter(gestkit.load(arguments.model).frontends.values())).changed({"frames": 40, "size": (224, 224)})
clips, _ = windows(arguments.data, frontend, 3)
network, clip = network_of(arguments.model, clips[0].shape), clips[0]
with quiet():
    exact = export(network, clips[:1])
    forms = {"gestkit, 8-bit": quantise(exact, clips), "gestkit, float": exact}

calls = {}
for name, graphs in forms.items():
    encoder, head = Graph(graphs[ENCODER], arguments.threads), Graph(graphs[HEAD], arguments.threads)
    calls[name] = lambda encoder=encoder, head=head: head(encoder(clip)[None])
plain = plain_onnx(network, clip, arguments.threads)
calls |= {"plain ONNX": lambda: plain(clip[None]), "eager PyTorch": lambda: network(torch.from_numpy(clip)[None])}
times = race(calls, 5)
print(f"{torch.backends.cpu.get_cpu_capability()}, {arguments.threads} threads")
for name, milliseconds in times.items():
    print(f"{name}: {milliseconds:.0f} ms, {milliseconds / times['gestkit, 8-bit']:.2f}x the 8-bit time")
