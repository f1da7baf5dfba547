"""The terminal that commands print to."""

from rich.console import Console


class Terminal(Console):
    """Users' text stays text, and a reader that leaves early, as `head` does, changes no exit status."""

    def __init__(self) -> None:
        super().__init__(markup=False, highlight=False, emoji=False)

    def on_broken_pipe(self) -> None:
        self.quiet = True
