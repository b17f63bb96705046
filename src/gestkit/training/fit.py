"""The training loop, on Lightning."""

import signal
import time
from contextlib import nullcontext
from pathlib import Path
from typing import Any

import numpy as np
import torch
from lightning.pytorch import Callback, LightningModule, Trainer
from lightning.pytorch.plugins.io import TorchCheckpointIO
from lightning.pytorch.utilities import suggested_max_num_workers
from torch import Tensor
from torch.nn import BatchNorm1d, BatchNorm2d, functional
from torch.utils.data import DataLoader

from gestkit.errors import ModelError
from gestkit.files import atomic
from gestkit.networks.base import Network
from gestkit.progress import bar, log
from gestkit.training.history import Epoch
from gestkit.training.machine import reusing_memory
from gestkit.training.optimiser import optimiser_for
from gestkit.training.recipes import Recipe
from gestkit.training.run import Run, Step
from gestkit.training.windows import Lessons, Shuffle
from gestkit.types import IDLE

EARLY = 0.1, 0.5
"""The part of a run in which a network knows the gestures, but not yet single takes."""


class Task(LightningModule):
    early: Tensor
    """For each window, the sum of the probabilities that it got early in the run."""
    _ddp_params_and_buffers_to_ignore = ("early",)  # Else the leader's would overwrite the others' at every step.

    def __init__(self, network: Network, recipe: Recipe, steps: int, windows: Lessons) -> None:
        super().__init__()
        self.network, self.recipe, self.steps = network, recipe, steps
        self.seed, self.zero_for_idle = windows.seed, windows.rejects and IDLE not in windows.classes
        self._norms = [m for m in network.modules() if isinstance(m, BatchNorm1d | BatchNorm2d) and not network.is_own]
        self.register_buffer("early", torch.full((len(windows), len(windows.classes)), 1e-9))

    def on_train_epoch_start(self) -> None:
        # Dropout then draws the same numbers whether or not the run was resumed.
        torch.manual_seed(self.seed * 100_003 + self.current_epoch + 1_000_003 * self.global_rank)

    def on_train_batch_start(self, batch: Any, index: int) -> None:
        # Else a run of a few steps would keep much of the norms' made-up first statistics, and answer at chance.
        for norm in self._norms:
            norm.momentum = max(0.1, 2 / (self.global_step + 2))

    def training_step(self, batch: tuple[Tensor, Tensor, Tensor]) -> dict[str, Tensor]:
        windows, labels, indices = batch
        logits = self.network(windows)
        if EARLY[0] <= self.global_step / self.steps < EARLY[1]:
            self.early.index_add_(0, indices, logits.detach().float().softmax(1))
        if self.zero_for_idle:
            logits = functional.pad(logits, (0, 1))
        loss = functional.cross_entropy(logits, labels, label_smoothing=self.recipe.label_smoothing)
        if not loss.isfinite():
            raise ModelError("training", "the loss is no longer a number", "Lower the rate with --set learning_rate=")
        return {"loss": loss, "accuracy": (logits.argmax(1) == labels).float().mean()}

    def configure_optimizers(self) -> Any:
        recipe, optimiser = self.recipe, optimiser_for(self.network, self.recipe)
        schedule = torch.optim.lr_scheduler.LambdaLR(optimiser, lambda step: recipe.rate(step / self.steps))
        return [optimiser], [{"scheduler": schedule, "interval": "step"}]

    def configure_gradient_clipping(self, optimizer: Any, *args: Any, **kwargs: Any) -> None:
        if self.recipe.clip_gradient:
            torch.nn.utils.clip_grad_norm_(self.parameters(), self.recipe.clip_gradient)


class AtomicCheckpoints(TorchCheckpointIO):
    def save_checkpoint(self, checkpoint: dict[str, Any], path: Any, storage_options: Any = None) -> None:
        with atomic(Path(path)) as file:
            torch.save(checkpoint, file)


class Checkpoints(Callback):
    """Saves after the last epoch, and after any other if that keeps saving under 3% of the time."""

    def __init__(self, path: Path, sampler: Shuffle) -> None:
        self.path, self.sampler, self.due = path, sampler, 0.0

    def on_load_checkpoint(self, trainer: Trainer, task: LightningModule, checkpoint: dict[str, Any]) -> None:
        # Lightning starts the loader before it tells the sampler which epoch it resumes at.
        self.sampler.set_epoch(checkpoint["epoch"] + 1)

    def on_train_epoch_end(self, trainer: Trainer, task: LightningModule) -> None:
        task.early = trainer.strategy.reduce(task.early)
        is_due = trainer.strategy.reduce_boolean_decision((start := time.monotonic()) >= self.due)
        if is_due or trainer.current_epoch + 1 == trainer.max_epochs:
            trainer.save_checkpoint(self.path)
            self.due = start + 33 * (time.monotonic() - start)


class Record(Callback):
    """Each epoch's means over every process, for the run's history. A checkpoint carries them."""

    def __init__(self, branch: str, run: Run) -> None:
        self.about, self.history = (branch, "finishing" if run.is_finishing else "training"), run.history
        self.batches: list[Tensor] = []
        self.epochs: list[tuple] = []

    def on_train_batch_end(self, trainer: Trainer, task: LightningModule, outputs: Any, batch: Any, index: int) -> None:
        self.batches.append(torch.stack([outputs["accuracy"], outputs["loss"].float()]))

    def on_train_epoch_end(self, trainer: Trainer, task: LightningModule) -> None:
        if self.batches:
            means = trainer.strategy.reduce(torch.stack(self.batches).mean(0)).tolist()
            rate = float(trainer.optimizers[0].param_groups[0]["lr"])
            self.epochs.append((*self.about, trainer.current_epoch + 1, *means, rate))
            self.history.add(Epoch(*self.epochs[-1]))
        self.batches.clear()

    def state_dict(self) -> dict[str, Any]:
        return {"epochs": self.epochs}

    def load_state_dict(self, state_dict: dict[str, Any]) -> None:
        self.epochs = state_dict["epochs"]
        self.history.add(*(Epoch(*epoch) for epoch in self.epochs))


class Report(Callback):
    """A progress bar, an early estimate of the time, and ten lines for logs."""

    def __init__(self, branch: str, steps: int, epochs: int, run: Run) -> None:
        self.branch, self.steps, self.epochs, self.run, self.progress = branch, steps, epochs, run, bar()
        self.bar = self.progress.add_task("Training", total=steps)
        self.losses: list[float] = []
        self.clock: list[float] = []

    def on_train_batch_end(self, trainer: Trainer, task: LightningModule, outputs: Any, batch: Any, index: int) -> None:
        self.losses.append(float(outputs["loss"]))
        self.progress.update(self.bar, completed=trainer.global_step)
        if self.run.on_step:
            counts = trainer.current_epoch + 1, self.epochs, trainer.global_step, self.steps
            self.run.on_step(
                Step(self.branch, *counts, self.losses[-1], float(outputs["accuracy"]), self.run.is_finishing)
            )
        if len(self.clock) < 12:
            self.clock.append(time.monotonic())
            if len(self.clock) == 12:
                left = (self.clock[-1] - self.clock[3]) / 8 * (self.steps - trainer.global_step)
                log.info(f"This will take about {duration(left)}")

    def on_train_epoch_end(self, trainer: Trainer, task: LightningModule) -> None:
        done = trainer.current_epoch + 1
        if self.losses and 10 * done // self.epochs > 10 * (done - 1) // self.epochs:
            log.info(f"Epoch {done} of {self.epochs}: loss {sum(self.losses) / len(self.losses):.3f}")
        self.losses.clear()


def fit(network: Network, windows: Lessons, recipe: Recipe, checkpoint: Path, run: Run) -> np.ndarray:
    """Train `network` in place, going on from `checkpoint` if it is there, and leave it on the CPU.

    Gives each window's mean probabilities early in the run.
    """
    team = run.team
    if team.leads:
        team.tell((network, windows, recipe, checkpoint))
    # A team shares each batch, so that the recipe means the same however many processes there are.
    batch = max(-(-min(recipe.batch, len(windows)) // team.size), min(team.size, 2))
    sampler = Shuffle(len(windows), batch * team.size, windows.seed, team)
    steps = recipe.epochs * len(sampler) // batch
    report = Report(windows.branch, steps, recipe.epochs, run)
    trainer = Trainer(
        accelerator=run.device,
        precision=recipe.precision,
        max_epochs=recipe.epochs,
        callbacks=[Record(windows.branch, run), Checkpoints(checkpoint, sampler), *[report] * team.leads],
        barebones=True,
        use_distributed_sampler=False,
        **team.placement(run.device, unused_weights=network.is_own),
    )
    trainer.strategy.checkpoint_io = AtomicCheckpoints()
    # On a CPU every core is busy with the network. Beside CUDA they are free to make windows.
    workers = min(suggested_max_num_workers(team.size // team.nodes), 8) if run.device == "cuda" else 0
    loader = DataLoader(
        windows,
        batch,
        sampler=sampler,
        num_workers=workers,
        persistent_workers=workers > 0,
        generator=torch.Generator(),
    )
    if checkpoint.exists() and team.leads:
        log.info("Resuming the interrupted run")
    on_interrupt = signal.getsignal(signal.SIGINT)
    try:
        with report.progress if team.leads else nullcontext(), reusing_memory():
            task = Task(network.train(), recipe, steps, windows)
            trainer.fit(task, loader, ckpt_path=checkpoint if checkpoint.exists() else None, weights_only=True)
    except SystemExit:  # Lightning turns Ctrl-C and SIGTERM into an exit, and then ignores Ctrl-C.
        signal.signal(signal.SIGINT, on_interrupt)
        raise KeyboardInterrupt from None
    network.cpu().eval()
    return (task.early / task.early.sum(1, keepdim=True)).cpu().numpy()


def duration(seconds: float) -> str:
    if seconds > 7200:
        return f"{seconds / 3600:,.0f} hours"
    return f"{seconds / 60:.0f} min" if seconds > 120 else f"{seconds:.0f} s"


def find_device(name: str) -> str:
    """`name` if it is there, or for `auto` the best device that is."""
    present = {"cuda": torch.cuda.is_available(), "mps": torch.backends.mps.is_available(), "cpu": True}
    devices = [device for device, there in present.items() if there]
    if name not in ("auto", *devices):
        raise ModelError(name, "there is no such device here", f"Choose from auto, {', '.join(devices)}")
    return devices[0] if name == "auto" else name
