"""Experiments as short declarations over the ordinary training code: the papers' tables, and your own."""

import gestkit.training  # noqa: F401 - says what to install if PyTorch is missing
from gestkit.studies.papers import STUDIES
from gestkit.studies.results import Results
from gestkit.studies.runner import run
from gestkit.studies.sheets import markdown
from gestkit.studies.study import Claim, Row, Study

__all__ = ["STUDIES", "Claim", "Results", "Row", "Study", "markdown", "run"]
