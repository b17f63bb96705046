"""How well a model does on a data set."""

from gestkit.evaluation.takes import Evaluation, evaluate

__all__ = ["Evaluation", "evaluate"]
