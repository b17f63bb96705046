"""What a network costs to run, and what a study will cost, from a few timed steps."""

import time
from collections.abc import Callable, Sequence
from math import prod
from statistics import median

import torch
from torch.nn.attention import SDPBackend, sdpa_kernel
from torch.utils.flop_counter import FlopCounterMode

from gestkit.networks.base import Network
from gestkit.studies import codes
from gestkit.studies.job import Job
from gestkit.studies.material import digest
from gestkit.training.machine import reusing_memory
from gestkit.training.optimiser import optimiser_for
from gestkit.training.windows import Windows

STEP_SECONDS = 0.001
"""What the training loop adds to each step."""


def macs(network: Network, shape: tuple[int, ...]) -> int:
    """Multiply-accumulates for one window. Nothing is computed, and `network` loses its weights."""
    # The counter does not see into fused attention.
    with FlopCounterMode(display=False) as counter, sdpa_kernel(SDPBackend.MATH):
        network.to("meta").train()(torch.zeros(2, *shape, device="meta"))
    return counter.get_total_flops() // 4


@torch.inference_mode()
def milliseconds(network: Network, shape: tuple[int, ...]) -> float:
    """The median time for one window, in eager PyTorch on one thread. As CPU time, it bears a busy machine."""
    threads, window = torch.get_num_threads(), torch.rand(1, *shape)
    torch.set_num_threads(1)
    try:
        network.eval()
        # Some systems count CPU time in steps of 16 ms, so each timing is of many calls.
        calls = int(0.05 / _seconds(lambda: network(window))) + 1
        times = [_once(lambda: [network(window) for _ in range(calls)], time.process_time) for _ in range(7)]
        return 1e3 * median(times) / calls
    finally:
        torch.set_num_threads(threads)


def estimate(jobs: Sequence[Job]) -> float:
    """The seconds that `jobs` will take in one process, with whatever they still have to read and encode."""
    once: dict[object, float] = {}
    per_take: dict[str, float] = {}
    training = 0.0
    with reusing_memory():
        for job in jobs:
            material, plan, takes = job.material, job.draft, len(job.material.takes)
            if (path := material.path(job.modality, job.frontend)) not in once:
                once[path] = 0 if path.exists() else takes * material.trial(job.modality, job.frontend).seconds
            if job.cached and (path := job.codes_path(job.frontend)) not in once:
                once[path] = 0 if path.exists() else takes * _encoding(job)
            if (key := digest(plan.network, plan.code, plan.options, plan.frontend, plan.recipe.batch)) not in per_take:
                per_take[key] = _training(job)
            training += per_take[key] * job.takes * (plan.recipe.epochs + 0.5) * (1 + plan.recipe.outliers)
    return sum(once.values()) + training


@torch.no_grad()
def _encoding(job: Job) -> float:
    shape, device = job.shape, job.planner.device
    backbone, size = codes.backbone_of(job.draft, shape).to(device), min(codes.batch_size(shape), 8)
    frames = torch.rand(size * prod(shape[:-3]), *shape[-3:], device=device)
    return _seconds(lambda: backbone(frames).cpu()) / size


def _training(job: Job) -> float:
    """Seconds for each take in each epoch."""
    plan, material, shape, device = job.draft, job.material, job.shape, job.planner.device
    if job.cached:
        features = codes.backbone_of(plan, shape).features
        shape, making = (prod(shape[:-3]), min(job.components or features, features)), 0.0
        network = job.after_backbone(*shape)
    else:
        network = plan.build(shape, len(material.labels), pretrained=False)
        examples = material.trial(job.modality, job.frontend).examples
        windows = Windows(examples, job.modality, job.frontend, material.labels, plan.recipe, 0)
        making = _seconds(lambda: windows[0, 0]) * (device != "cuda")
    batch = min(plan.recipe.batch, job.takes)
    # Batch normalisation needs two windows, unless it works on frames.
    inputs = torch.rand(max(codes.batch_size(shape, batch), 1 if network.encoder else 2), *shape, device=device)
    optimiser = optimiser_for(network.to(device).train(), plan.recipe)

    def gradients() -> float:
        (loss := network(inputs).square().mean()).backward()
        return loss.item()

    learning = _seconds(gradients) / len(inputs)
    return making + learning + (_once(optimiser.step) + STEP_SECONDS) / batch


def _seconds(call: Callable[[], object]) -> float:
    """Without the first call's setting up, unless a call takes so long that it hardly counts."""
    first = _once(call)
    return first if first > 2 else (_once(call) + _once(call)) / 2


def _once(call: Callable[[], object], clock: Callable[[], float] = time.perf_counter) -> float:
    start = clock()
    call()
    return clock() - start
