"""Each epoch's loss and accuracy, in a CSV file and for TensorBoard."""

import csv
import io
from functools import cached_property
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from gestkit.errors import GestkitError, install
from gestkit.files import atomic

if TYPE_CHECKING:
    from torch.utils.tensorboard import SummaryWriter


class Epoch(NamedTuple):
    branch: str
    stage: str
    """`training`, `validation`, or `finishing` once the held-out takes are learnt too."""
    epoch: int
    accuracy: float
    loss: float | None = None
    learning_rate: float | None = None


class History:
    """Writes to the CSV file `table` and the folder `tensorboard`, where they are given."""

    def __init__(self, table: str | Path | None = None, tensorboard: str | Path | None = None) -> None:
        self.table, self.tensorboard = Path(table) if table else None, tensorboard
        self.epochs: list[Epoch] = []
        if self.table and (self.table.is_dir() or (self.table.is_file() and not _is_history(self.table))):
            raise GestkitError(table, "is there already and holds something else", "Name another file with --metrics")
        if tensorboard and not find_spec("tensorboard"):
            raise GestkitError("--tensorboard", "TensorBoard is not installed", install("tensorboard"))

    def add(self, *epochs: Epoch) -> None:
        self.epochs += epochs
        if self.table:
            csv.writer(text := io.StringIO()).writerows([Epoch._fields, *self.epochs])
            with atomic(self.table) as file:
                file.write(text.getvalue().encode())
        if self.tensorboard:
            for epoch in epochs:
                for name, value in list(epoch._asdict().items())[3:]:
                    if value is not None:
                        self._writer.add_scalar(f"{epoch.branch}/{epoch.stage}/{name}", value, epoch.epoch)
            self._writer.flush()

    @cached_property
    def _writer(self) -> "SummaryWriter":
        from torch.utils.tensorboard import SummaryWriter

        return SummaryWriter(str(self.tensorboard))

    def close(self) -> None:
        if "_writer" in vars(self):
            self._writer.close()


def _is_history(path: Path) -> bool:
    with path.open("rb") as file:
        return file.readline(200).strip() in (b"", ",".join(Epoch._fields).encode())
