"""Which rounds arrive when. It hands out slots, and its owner keeps what belongs in them."""

import numpy as np

from lagbandit.engine.state import Compiled
from lagbandit.engine.table import grown


class Mailbox(Compiled):
    """A circular list of slots for each arrival time, so memory follows what is pending. Slot 0 is none."""

    def __init__(self, longest_delay: int) -> None:
        self.newest = np.zeros(
            1 << longest_delay.bit_length(), np.int32
        )  # by arrival time, modulo its length
        self.following = np.zeros(1, np.int32)  # by slot
        self.rounds = np.zeros(1, np.int32)  # by slot
        self.free, self.used, self.pending = 0, 0, 0

    def reserve(self, rounds: int) -> int:
        """Make room for `rounds` more posts, and return the number of slots."""
        slots = min(self.pending + rounds, len(self.newest)) + 1
        self.following, self.rounds = grown(self.following, slots), grown(self.rounds, slots)
        return slots

    def post(self, t: int, delay: int) -> int:
        slot = self.free
        if slot:
            self.free = self.following[slot]
        else:
            self.used += 1
            slot = self.used
        due = (t + delay) & (len(self.newest) - 1)
        before = self.newest[due] or slot
        self.following[slot] = self.following[before]
        self.following[before] = slot
        self.newest[due], self.rounds[slot] = slot, t
        self.pending += 1
        return slot

    def is_due(self, t: int) -> bool:
        return self.newest[t & (len(self.newest) - 1)] != 0

    def take(self, t: int) -> int:
        """The oldest slot that is due in round t. Its contents last until the next post."""
        due = t & (len(self.newest) - 1)
        newest = self.newest[due]
        slot = self.following[newest]
        if slot == newest:
            self.newest[due] = 0
        self.following[newest] = self.following[slot]
        self.following[slot], self.free = self.free, slot
        self.pending -= 1
        return slot
