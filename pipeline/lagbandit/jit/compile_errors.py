"""Turns an error from Numba into a message that gives the line at fault and what to write instead."""

import re
from traceback import walk_tb
from typing import NamedTuple

from numba.core.errors import NumbaError

from lagbandit.errors import InputError
from lagbandit.jit.guards import MISTAKE
from lagbandit.jit.shared_arrays import SHARED_ARRAY

OR_ONE_SEED = "Or set one_seed = True on the class, which allows any scalar code and is slower."
LANES = r".*\b(lanes|mask) of \d"
# The first pattern that matches Numba's message gives the remedy, which replaces that message.
REMEDIES = {
    rf"(class 'bool'|function (not_|truth)){LANES}": (
        "`if`, `while`, `and`, `or` and `not` need one answer, and here each seed has its own. "
        f"Write where(condition, a, b), and join conditions with & | ~. {OR_ONE_SEED}"
    ),
    rf"function i?pow{LANES}": "Lanes have no `**`. Write x * x, sqrt(x) or exp(y * log(x)).",
    rf"function (max|min)>{LANES}": "On lanes, max and min take two values. Loop over the rest.",
    rf"(function (exp|log)\w*>|ufunc ){LANES}": (
        "The functions of math and NumPy do not take lanes. Import exp, log, sqrt, minimum and maximum from "
        "lagbandit.compiled."
    ),
    rf"(getitem|setitem).*array\({LANES}": (
        "A NumPy array is shared by all seeds, so it can neither hold lanes nor be indexed by them. "
        "Use a Table."
    ),
    rf"class '(int|float)'{LANES}": (
        f"Lanes cannot become one number. To index a Table with an arm, write table[arm]. {OR_ONE_SEED}"
    ),
    r"setitem\(readonly array|modify readonly": SHARED_ARRAY,
    r">>> by_scalars": "pick and add_at take a Table.",
    r"failed to unpack table": "A learner that another one wraps must return its weights and their sum.",
    r"Only accept returning of array": "act must return a Table of weights and their sum, not an array.",
    r"NRT required|function (zeros|ones|empty|full|array|arange)(_like)?\b": (
        "Compiled code cannot make an array or a list. Make it in __init__, and fill it here."
    ),
}
# Otherwise, the first of these that matches is added to Numba's message.
HINTS = {
    r"(Unknown attribute|Cannot resolve setattr).*\w_[0-9a-f]{20}": (
        "Compiled code sees what __init__ sets on self, if it is a number, a one-dimensional array, Lanes, a "
        "Table or a compiled object."
    ),
    r"\btable of \d": "A Table has table[i] and len(table). Loop over its rows for anything else.",
    LANES: f"Lanes have + - * /, comparisons, abs and the functions of lagbandit.compiled. {OR_ONE_SEED}",
}


class DoesNotCompile(InputError):
    """A learner's methods use something that compiled code lacks."""


class Fault(NamedTuple):
    """Why a method does not compile."""

    method: str
    place: str  # a file and a line
    cause: str


def explain(error: Exception, learner: type, more_hints: dict[str, str]) -> DoesNotCompile:
    """Returns the error to show the user."""
    return DoesNotCompile("The learner does not compile. {}: {}".format(*fault(error, learner, more_hints)))


def fault(error: Exception, learner: type, more_hints: dict[str, str]) -> tuple[str, str]:
    """Returns the innermost line that is the user's own, and what is wrong there.

    Numba's message has a paragraph for each call on the way to the fault, and starts with the innermost.
    """
    words = str(error) if isinstance(error, NumbaError) else _words_for(error)
    text = re.sub(r"\x1b\[\d+m|Failed in nopython mode.*|- Resolution failure.*", "", words)
    places = re.findall(r'File "(.+)", line (\d+)|During: .* at (.+) \((\d+)\)', text)
    lines = (
        f"{file or other_file}, line {line or other_line}" for file, line, other_file, other_line in places
    )
    place = next(
        (
            line
            for line in lines
            if not re.search(r"lagbandit.(jit|worlds|engine|compiled|learners)|numba", line)
        ),
        _place_of_act(learner),
    )
    return place, _cause(text, more_hints | HINTS)


def _words_for(error: Exception) -> str:
    """Words a crash inside Numba as its own errors are, with the lines whose types it was inferring."""
    constraints = (frame.f_locals.get("constraint") for frame, _ in walk_tb(error.__traceback__))
    places = [f'File "{each.loc.filename}", line {each.loc.line}' for each in constraints if each]
    return "\n".join(["A value is not of the kind that its use needs.", *reversed(places)])


def _place_of_act(learner: type) -> str:
    """Returns where `act` is defined, for an error that names none of the learner's lines."""
    code = getattr(getattr(learner, "act", None), "__code__", None)
    return f"{code.co_filename}, line {code.co_firstlineno}" if code else learner.__qualname__


def _cause(text: str, hints: dict[str, str]) -> str:
    """Returns what is wrong and what to do about it, without the compiler's own names for types."""
    if ours := re.search(f"{MISTAKE}(.*)", text):
        return ours[1]
    message = " ".join(re.split(r"There are \d+ candidate|During:|File \"|Known signatures", text)[0].split())
    for pattern, remedy in REMEDIES.items():
        if re.search(pattern, message):
            return remedy
    hint = next((hint for pattern, hint in hints.items() if re.search(pattern, message)), "")
    message = re.sub(r"No implementation of .*>>> function", "This function does not take ", message)
    message = re.sub(
        r"No implementation of function .* found for signature: >>>", "Compiled code has no", message
    )
    message = re.sub(r"(?<=\w)_[0-9a-f]{20}\b|(?<=lanes|table) of \d+|(?<=mask) of \d+", "", message)
    return f"{message[:300].rstrip('.')}. {hint}".strip()
