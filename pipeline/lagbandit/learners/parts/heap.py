"""A binary min-heap of integers for compiled code, which cannot allocate."""

import numpy as np

from lagbandit.compiled import Compiled, grown


class Heap(Compiled):
    def __init__(self) -> None:
        self.items, self.size = np.zeros(0, np.int64), 0  # counted from 1

    def reserve(self, size: int) -> None:
        self.items = grown(self.items, size + 1)

    def push(self, item: int) -> None:
        self.size += 1
        place = self.size
        while place > 1 and self.items[place // 2] > item:
            self.items[place] = self.items[place // 2]
            place //= 2
        self.items[place] = item

    def pop(self) -> int:
        least, item, place = self.items[1], self.items[self.size], 1
        self.size -= 1
        while 2 * place <= self.size:
            child = 2 * place + (2 * place < self.size and self.items[2 * place + 1] < self.items[2 * place])
            if self.items[child] >= item:
                break
            self.items[place], place = self.items[child], child
        self.items[place] = item
        return least
