"""A wrapper's base, such as `learner.base=thompson`, whose parameters are `learner.base.*`."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, fields
from typing import Any

from lagbandit.cell import BASE, is_wrapper
from lagbandit.config.axes import Axes
from lagbandit.config.options import Option


@dataclass(frozen=True, eq=False)
class Wrapping(Option):
    """A wrapper round one base. A sweep of `learner.base` is a list of these, and no axis of any."""

    base: Option | None

    def axes(self, given: Axes) -> Axes:
        return {name: values for name, values in super().axes(given).items() if name.split(".")[-1] != "base"}


def with_bases(
    options: list[Option], axes: Axes, load: Callable[[Any], Option], key: str
) -> Iterator[Option]:
    """Each option, and each wrapper once for each of the bases that `key` names."""
    taken = any("base" in option.defaults and not is_wrapper(option.callee) for option in options)
    for option in options:
        if not is_wrapper(option.callee):
            yield option
            continue
        for name in axes[key] if key in axes and not taken else [option.defaults["base"]]:
            bases = [None] if name is None else with_bases([load(name)], axes, load, f"{key}.base")
            yield from (_wrapping(option, base) for base in bases)


def _wrapping(option: Option, base: Option | None) -> Wrapping:
    own = {field.name: getattr(option, field.name) for field in fields(Option)}
    own["defaults"] = option.defaults | {"base": base and base.name}
    if base:
        own["defaults"] |= {BASE + key: value for key, value in base.defaults.items()}
        own["callee"] = option.callee.around(base.callee)
    return Wrapping(**own, base=base)
