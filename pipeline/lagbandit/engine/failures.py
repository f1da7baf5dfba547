"""Words the errors of a run that fails, so that each names the learner, the seed and the round."""

from lagbandit.engine.loop import Loop
from lagbandit.engine.python_learner import PythonAdapter
from lagbandit.engine.recording import PlainRecorder
from lagbandit.errors import InputError
from lagbandit.jit.callback import Caller
from lagbandit.jit.object_pool import ObjectPool, objects_in


def invalid_probabilities(learner: str, loop: Loop) -> InputError:
    """Returns the error for a loop that stopped because a seed's probabilities were not valid."""
    lane = int(loop.invalid.values.argmax())
    least, total = loop.least_probability.values[0, lane], loop.total_probability.values[0, lane]
    return InputError(
        f"{_place(learner, loop.seeds[lane], loop.t)}: probabilities must be at least 0 and sum to 1, "
        f"but the least is {least:g} and the sum is {total:.9g}."
    )


def not_finite(learner: str, seed: int, t: int) -> InputError:
    """Returns the error for a seed whose regret is not finite at the checkpoint t."""
    return InputError(f"{_place(learner, seed, t)}: by this round the probabilities were not finite.")


def callback_error(learner: str, loop: Loop) -> BaseException:
    """Returns the error to raise for a loop that stopped because Python code that it called raised one."""
    caller = next((each for each in objects_in(loop) if isinstance(each, Caller) and each.error), None)
    # Ctrl-C can arrive as a callback starts, before the callback can record it.
    error = caller.error if caller and caller.error else KeyboardInterrupt()
    already_worded = isinstance(error, InputError) and not isinstance(caller, PythonAdapter | PlainRecorder)
    if already_worded or not isinstance(error, Exception):
        error.__suppress_context__ = True
        return error
    if isinstance(caller, PythonAdapter | PlainRecorder):
        place = _place(learner, loop.seeds[caller.current_lane[0]], loop.t)
    elif isinstance(caller, ObjectPool):
        place = _place(learner, loop.seeds.start, loop.t)
    else:
        place = f"The world of seed {loop.seeds.start}, round {loop.t}"
    located = InputError(f"{place}: {type(error).__name__}: {error}")
    located.__cause__ = error
    return located


def _place(learner: str, seed: int, t: int) -> str:
    return f"Learner '{learner}', seed {seed}, round {t}"
