"""Which rounds arrive when. It hands out slots, and its owner keeps what belongs in them."""

import numpy as np

from lagbandit.jit.packing import Compiled
from lagbandit.jit.table import grown


class Mailbox(Compiled):
    """A circular list of slots for each arrival time, so memory follows what is pending. Slot 0 is none.

    Indexes are unsigned here, which spares each one the test for counting from the end.
    """

    def __init__(self, longest_delay: int) -> None:
        times = 1 << longest_delay.bit_length()
        self.newest = np.zeros(times, np.uint32)  # by arrival time, modulo its length
        self.following = np.zeros(1, np.uint32)  # by slot
        self.rounds = np.zeros(1, np.int32)  # by slot
        self.free, self.used = 0, 0  # a free slot is always taken first, so `used` is the most ever pending

    def reserve(self, rounds: int) -> int:
        """Make room for `rounds` more posts, and return the number of slots."""
        slots = min(self.used + rounds, len(self.newest)) + 1
        self.following, self.rounds = grown(self.following, slots), grown(self.rounds, slots)
        return slots

    def place(self, t: int) -> np.uint64:
        return np.uint64(t & (len(self.newest) - 1))

    def post(self, t: int, delay: int) -> int:
        slot = np.uint32(self.free)
        if slot:
            self.free = self.following[slot]
        else:
            self.used += 1
            slot = np.uint32(self.used)
        due = self.place(t + delay)
        before = self.newest[due] or slot
        self.following[slot] = self.following[before]
        self.following[before] = slot
        self.newest[due], self.rounds[slot] = slot, t
        return int(slot)

    def is_due(self, t: int) -> bool:
        return self.newest[self.place(t)] != 0

    def take(self, t: int) -> int:
        """The oldest slot that is due in round t. Its contents last until the next post."""
        due = self.place(t)
        newest = self.newest[due]
        slot = self.following[newest]
        if slot == newest:
            self.newest[due] = 0
        self.following[newest] = self.following[slot]
        self.following[slot], self.free = self.free, slot
        return slot
