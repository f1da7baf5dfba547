"""A plug-in loss generator that misbehaves on cue. Files in its `stage` folder give the cues."""

import os
import time
from contextlib import suppress
from pathlib import Path


def losses(arms, horizon, rng, stage, act=""):
    stage = Path(stage)
    if not (stage / "calm").exists():
        if act == "raise":
            raise ZeroDivisionError("a cue to\nfail")
        if act == "interrupt":
            raise KeyboardInterrupt
        if act == "crash":
            os._exit(1)
        if act.startswith("signal"):
            os.kill(os.getpid(), int(act.split()[1]))
            time.sleep(60)
        if act == "queue":
            wait_for_ticket(stage)
    yield rng.random((horizon, arms))


def wait_for_ticket(stage):
    """Lets a test decide how far a sweep gets, however fast or slow the machine is."""
    (stage / f"worker-{os.getpid()}").touch()
    (stage / f"host-{os.uname().nodename}").touch()
    while not (stage / "calm").exists():
        for ticket in stage.glob("ticket-*"):
            with suppress(FileNotFoundError):
                ticket.unlink()
                return
        time.sleep(0.02)
