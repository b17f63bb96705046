"""Training examples as batches of windows."""

from collections.abc import Iterator, Sequence

import numpy as np
from torch.utils.data import Dataset, Sampler

from gestkit.datasets.examples import Example
from gestkit.frontends import FrontEnd
from gestkit.training.augment import AUGMENTERS, Dice
from gestkit.types import spread


class Windows(Dataset):
    """One branch's windows, by (epoch, example). Each depends on that pair and the seed alone, so a run can resume."""

    def __init__(
        self,
        examples: Sequence[Example],
        branch: str,
        frontend: FrontEnd,
        classes: list[str],
        augmentation: float,
        seed: int,
    ) -> None:
        self.examples, self.branch, self.frontend, self.classes = examples, branch, frontend, classes
        self.augmentation, self.seed = augmentation, seed
        self.augmenter = AUGMENTERS[type(frontend)](frontend, [e.features[branch] for e in spread(examples, 200)])

    def __len__(self) -> int:
        return len(self.examples)

    def __getitem__(self, key: tuple[int, int]) -> tuple[np.ndarray, int]:
        example = self.examples[key[1]]
        take, dice = example.features[self.branch], Dice(np.random.default_rng([self.seed, *key]), self.augmentation)
        window = self.augmenter(take, dice) if self.augmentation else self.frontend.window(take)
        return window, self.classes.index(example.label)


class Shuffle(Sampler):
    """Every example once an epoch, in a seeded order, with a few repeated to fill the last batch."""

    def __init__(self, examples: int, batch: int, seed: int) -> None:
        self.examples, self.length, self.seed, self.epoch = examples, -(-examples // batch) * batch, seed, 0

    def set_epoch(self, epoch: int) -> None:
        self.epoch = epoch

    def __len__(self) -> int:
        return self.length

    def __iter__(self) -> Iterator[tuple[int, int]]:
        order = np.random.default_rng([self.seed, self.epoch]).permutation(self.examples)
        return ((self.epoch, index) for index in np.resize(order, self.length).tolist())
