"""Loss tables, delay columns and event logs, from files as people save them. See docs/files.md."""

from lagbandit.problems.files.delays import NEVER, read_delays
from lagbandit.problems.files.log import read_log
from lagbandit.problems.files.losses import read_losses

__all__ = ["NEVER", "read_delays", "read_log", "read_losses"]
