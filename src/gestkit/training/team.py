"""Several processes that train one model, as torchrun or SLURM's srun starts them.

The first one leads: it reads the data, validates and writes the model, as a lone process would. The others only join
in each `fit`, whose arguments it sends them.
"""

import atexit
import os
from collections.abc import Callable
from dataclasses import dataclass
from datetime import timedelta
from pickle import PicklingError
from typing import Any

import torch
from lightning.pytorch.plugins.environments import (
    ClusterEnvironment,
    LightningEnvironment,
    SLURMEnvironment,
    TorchElasticEnvironment,
)
from lightning.pytorch.strategies import DDPStrategy
from torch import distributed

from gestkit.errors import ModelError

PATIENCE = timedelta(days=2)
"""How long the others wait while the leader reads. One that dies closes its connections, which they see at once."""


@dataclass(frozen=True)
class Team:
    """This process's place: its `rank` among `size` in all, and its `local_rank` on its own machine."""

    rank: int = 0
    size: int = 1
    local_rank: int = 0
    nodes: int = 1

    @staticmethod
    def launched() -> "Team":
        """The team that this process was started in."""
        if (cluster := _cluster()) is None:
            return Team()
        nodes = os.environ["GROUP_WORLD_SIZE" if TorchElasticEnvironment.detect() else "SLURM_STEP_NUM_NODES"]
        return Team(cluster.global_rank(), cluster.world_size(), cluster.local_rank(), int(nodes))

    @property
    def leads(self) -> bool:
        return self.rank == 0

    def apart(self, device: str) -> "Team":
        """A team of this process alone, with one of the machine's GPUs for its own."""
        if device != "cuda":
            return Team()
        torch.cuda.set_device(gpu := self.local_rank % torch.cuda.device_count())
        return Team(local_rank=gpu)

    def join(self, device: str) -> None:
        """Connect to the others, if there are any."""
        if self.size == 1 or distributed.is_initialized() or (cluster := _cluster()) is None:
            return
        if self.size % self.nodes:
            raise ModelError("training", "the nodes run unequal numbers of processes", "Start as many on each")
        each = self.size // self.nodes
        if device == "mps" or (device == "cuda" and torch.cuda.device_count() < each):
            remedy = "Start one for each CUDA GPU, and let each see all of its node's, or give --device cpu"
            raise ModelError("training", f"there is no GPU for each of this node's {each} processes", remedy)
        os.environ.update(MASTER_ADDR=cluster.main_address, MASTER_PORT=str(cluster.main_port))
        backend = "cpu:gloo,cuda:nccl" if device == "cuda" and distributed.is_nccl_available() else "gloo"
        distributed.init_process_group(backend, rank=self.rank, world_size=self.size, timeout=PATIENCE)
        atexit.register(distributed.destroy_process_group)

    def placement(self, device: str, *, unused_weights: bool) -> dict[str, Any]:
        """For Lightning's `Trainer`. A lone process ignores whatever cluster it is in."""
        if self.size == 1:
            return {"devices": [self.local_rank] if device == "cuda" else 1, "plugins": LightningEnvironment()}
        strategy = DDPStrategy(cluster_environment=_cluster(), find_unused_parameters=unused_weights)
        return {"devices": self.size // self.nodes, "num_nodes": self.nodes, "strategy": strategy}

    def tell(self, arguments: tuple | None) -> None:
        """As the leader, send the others the arguments of their next call, or None when there are no more."""
        if self.size == 1:
            return
        try:
            distributed.broadcast_object_list([arguments], 0, device=torch.device("cpu"))
        except (AttributeError, PicklingError, TypeError) as error:
            cause = f"the network cannot be sent to the other processes ({error})"
            raise ModelError("training", cause, "Define its classes at the top of a file, with no lambda") from error

    def follow(self, call: Callable[..., object]) -> None:
        """Make each call that the leader tells of."""
        while True:
            message: list[Any] = [None]
            try:
                distributed.broadcast_object_list(message, 0, device=torch.device("cpu"))
            except RuntimeError as error:
                raise ModelError(f"rank {self.rank}", "the first process has stopped", "See its message") from error
            if message[0] is None:
                return
            call(*message[0])


def _cluster() -> ClusterEnvironment | None:
    if TorchElasticEnvironment.detect():
        return TorchElasticEnvironment()
    # Only srun sets this. A batch script that calls gestkit itself is one process, however many tasks it was given.
    if int(os.environ.get("SLURM_STEP_NUM_TASKS", 1)) > 1:
        return SLURMEnvironment(auto_requeue=False)
    return None
