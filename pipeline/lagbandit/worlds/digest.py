"""A digest of a game as it was drawn, which shows if another NumPy draws other numbers for a cell."""

import hashlib
from collections.abc import Iterator

import numpy as np

from lagbandit.worlds.environment import SharedTable
from lagbandit.worlds.game import Game

ENTRIES = 1 << 18  # of a shared table; later rounds count through their statistics, which saves a pass


def digest(game: Game) -> str:
    """Returns the digest, which stored cells rely on. Single precision hides a processor's last bits."""
    delays = game.delays if game.delay_table is None else game.delay_table
    hashed = hashlib.sha256(np.ascontiguousarray(delays, "<i4").data)
    for numbers in (game.losses.squares, game.losses.best, game.means, *_first_rounds(game)):
        if numbers is not None:
            hashed.update(np.ascontiguousarray(numbers, "<f4").data)
    return hashed.hexdigest()[:16]


def _first_rounds(game: Game) -> Iterator[np.ndarray]:
    left = max(1, ENTRIES // game.arms)
    for block in game.environment.blocks(game) if isinstance(game.environment, SharedTable) else ():
        yield block[:left]
        left -= len(block)
        if left <= 0:
            return
