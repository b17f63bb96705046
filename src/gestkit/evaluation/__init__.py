"""How well a model does on a data set."""

from gestkit.evaluation.events import EventEvaluation, EventScores, evaluate_events
from gestkit.evaluation.takes import Evaluation, evaluate

__all__ = ["Evaluation", "EventEvaluation", "EventScores", "evaluate", "evaluate_events"]
