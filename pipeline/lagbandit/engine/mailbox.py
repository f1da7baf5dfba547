"""Keeps track of which rounds' feedback arrives when."""

import numpy as np

from lagbandit.jit.lane_tables import grown
from lagbandit.jit.packing import Compiled


class Mailbox(Compiled):
    """Gives each pending round a numbered slot. The owner stores the round's data under that number.

    The slots that are due in one round form a circular linked list, so memory grows only with the number
    pending. Slot 0 means none. Indexes are unsigned, which saves Numba's test for a negative index.
    """

    def __init__(self, longest_delay: int, posts_per_round: int = 1) -> None:
        times, self.posts_per_round = 1 << longest_delay.bit_length(), posts_per_round
        self.newest = np.zeros(times, np.uint32)  # by arrival time, modulo its length
        self.following = np.zeros(1, np.uint32)  # by slot
        self.rounds = np.zeros(1, np.int32)  # by slot
        self.free, self.used = 0, 0  # a free slot is always taken first, so `used` is the most ever pending

    def reserve(self, rounds: int) -> int:
        """Makes room for the posts of `rounds` more rounds, and returns the number of slots."""
        posts, most = rounds * self.posts_per_round, len(self.newest) * self.posts_per_round
        if min(self.used + posts, most) >= len(self.following):
            slots = min(self.used + 2 * posts, most) + 1  # a spare slot takes memory only once it is copied
            self.following, self.rounds = grown(self.following, slots), grown(self.rounds, slots)
        return len(self.following)

    def bucket(self, t: int) -> np.uint64:
        """Returns the index in `newest` of the list that is due in round t."""
        return np.uint64(t & (len(self.newest) - 1))

    def post(self, t: int, delay: int) -> int:
        """Returns a slot for round t, which will be due after `delay` more rounds."""
        slot = np.uint32(self.free)
        if slot:
            self.free = self.following[slot]
        else:
            self.used += 1
            slot = np.uint32(self.used)
        due = self.bucket(t + delay)
        before = self.newest[due] or slot
        self.following[slot] = self.following[before]
        self.following[before] = slot
        self.newest[due], self.rounds[slot] = slot, t
        return int(slot)

    def is_due(self, t: int) -> bool:
        return self.newest[self.bucket(t)] != 0

    def take(self, t: int) -> int:
        """Frees and returns the oldest slot that is due in round t. Its data lasts until the next post."""
        due = self.bucket(t)
        newest = self.newest[due]
        slot = self.following[newest]
        if slot == newest:
            self.newest[due] = 0
        self.following[newest] = self.following[slot]
        self.following[slot], self.free = self.free, slot
        return slot
