"""The one terminal that messages and progress bars share."""

from collections.abc import Iterable

import rich.progress
from rich.console import Console

# Without markup and emoji codes, names and paths are printed as they are.
console = Console(markup=False, emoji=False, highlight=False, soft_wrap=True)


def track[T](items: Iterable[T], description: str, total: int | None = None) -> Iterable[T]:
    """Iterate with a progress bar on a terminal, and after one plain line elsewhere."""
    if console.is_terminal:
        return rich.progress.track(items, description, total, console=console, transient=True)
    console.print(description)
    return items
