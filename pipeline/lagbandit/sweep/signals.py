"""Turns Ctrl-C, SIGTERM and SIGHUP into KeyboardInterrupt, which can be put off while results are stored."""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager


class Signals:
    def __init__(self) -> None:
        self.caught = 0
        self._held = False

    @contextmanager
    def installed(self) -> Iterator[None]:
        main = threading.current_thread() is threading.main_thread()
        numbers = [signal.SIGINT, signal.SIGTERM]
        if hasattr(signal, "SIGHUP") and signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:  # as under nohup
            numbers.append(signal.SIGHUP)
        before = {number: signal.signal(number, self._handle) for number in numbers if main}
        try:
            yield
        finally:
            for number, handler in before.items():
                signal.signal(number, handler)

    @contextmanager
    def held(self, hold: bool = True) -> Iterator[None]:
        """Put off the first interrupt until the next `check`. A second Ctrl-C does not wait."""
        before, self._held = self._held, hold
        try:
            yield
        finally:
            self._held = before

    def check(self) -> None:
        if self.caught:
            raise KeyboardInterrupt

    def _handle(self, number: int, frame: object) -> None:
        if self.caught and self._held and number != signal.SIGINT:
            return  # a closing terminal, or a job's scheduler and its script, each send one
        self.caught += 1
        if not self._held or self.caught > 1:
            raise KeyboardInterrupt
