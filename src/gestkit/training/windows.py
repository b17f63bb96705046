"""Training examples as batches of windows."""

from collections.abc import Iterator, Sequence

import numpy as np
from torch.utils.data import Dataset, Sampler

from gestkit.datasets.examples import Example
from gestkit.frontends import FrontEnd
from gestkit.training.augment import AUGMENTERS, Dice
from gestkit.training.outliers import outlier
from gestkit.training.recipes import Recipe
from gestkit.training.team import Team
from gestkit.types import IDLE, Features, spread


def epoch_size(examples: Sequence[Example]) -> int:
    """How many examples an epoch has. Hours of idle would swamp the gestures, so each epoch draws afresh from them."""
    gestures = [example.label for example in examples if example.label != IDLE]
    if not gestures:  # Only when adapting.
        return len(examples)
    return min(len(examples), len(gestures) + max(len(gestures) // 2, 2 * len(gestures) // len(set(gestures))))


class Lessons(Dataset):
    """What `fit` trains on. An item is keyed by (epoch, index), and is an input, its class and the index."""

    branch: str
    classes: list[str]
    rejects: bool
    seed: int

    def __len__(self) -> int:
        raise NotImplementedError


class Windows(Lessons):
    """One branch's windows: the examples, then made-up outliers that count as idle.

    A window depends on the seed, its epoch and its index alone, so that a run can resume.
    """

    def __init__(
        self,
        examples: Sequence[Example],
        branch: str,
        frontend: FrontEnd,
        classes: list[str],
        recipe: Recipe,
        seed: int,
    ) -> None:
        self.examples, self.branch, self.frontend, self.classes = examples, branch, frontend, classes
        self.recipe, self.seed = recipe, seed
        self.gestures = [example for example in examples if example.label != IDLE]
        self.outliers = int(np.ceil(recipe.outliers * len(self.gestures)))
        self.rejects = bool(self.outliers) or len(self.gestures) < len(examples)
        self.idle: list[Example] = []
        if (size := epoch_size(examples)) < len(examples):
            idle = (example for example in examples if example.label == IDLE)
            self.idle = sorted(idle, key=lambda example: example.features[branch].motion.max())
            self.examples = self.gestures
        self.size, self.idle_target = size, [*classes, IDLE].index(IDLE)
        self.targets = np.full(len(self), self.idle_target)
        """Each window's class. If idle is not among the classes, it comes after them."""
        self.targets[: len(self.examples)] = [[*classes, IDLE].index(example.label) for example in self.examples]
        self.augmenter = AUGMENTERS[type(frontend)](frontend, (e.features[branch] for e in spread(examples, 200)))

    def __len__(self) -> int:
        return self.size + self.outliers

    def __getitem__(self, key: tuple[int, int]) -> tuple[np.ndarray, int, int]:
        rng, index, recipe = np.random.default_rng([self.seed, *key]), key[1], self.recipe

        def draw() -> Features:
            return self.gestures[rng.integers(len(self.gestures))].features[self.branch]

        if index < len(self.examples):
            take = self.examples[index].features[self.branch]
        elif index < self.size:  # Mostly the liveliest, since calm teaches little.
            take = self.idle[int(rng.power(4) * (len(self.idle) - 1) + 0.5)].features[self.branch]
        else:
            take = outlier(self.frontend, draw, rng)
        dice = Dice(rng, recipe.augmentation, beyond_paper=recipe.name != "paper")
        window = self.augmenter(take, dice) if recipe.augmentation else self.frontend.window(take)
        return window, int(self.targets[index]), index


class Shuffle(Sampler):
    """Every example once an epoch, in a seeded order, with a few repeated to fill the last batch.

    Each process of a `team` gets its share of every batch.
    """

    def __init__(self, examples: int, batch: int, seed: int, team: Team) -> None:
        self.examples, self.length, self.seed, self.epoch = examples, -(-examples // batch) * batch, seed, 0
        self.team = team

    def set_epoch(self, epoch: int) -> None:
        self.epoch = epoch

    def __len__(self) -> int:
        return self.length // self.team.size

    def __iter__(self) -> Iterator[tuple[int, int]]:
        order = np.random.default_rng([self.seed, self.epoch]).permutation(self.examples)
        share = np.resize(order, self.length)[self.team.rank :: self.team.size]
        return ((self.epoch, index) for index in share.tolist())
