"""Standard error, for people. Users' text is never taken for markup."""

from rich.console import Console

console = Console(stderr=True, markup=False, highlight=False, emoji=False, soft_wrap=True)
