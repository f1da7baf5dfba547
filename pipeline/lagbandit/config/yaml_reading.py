"""How OmegaConf reads YAML and interpolations for us: numbers in decimal, and errors as `InputError`."""

import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import yaml
from hydra.core.utils import setup_globals
from hydra.errors import HydraException
from omegaconf import OmegaConf, _utils
from omegaconf.errors import OmegaConfBaseException

from lagbandit.errors import InputError

_INT, _FLOAT = "tag:yaml.org,2002:int", "tag:yaml.org,2002:float"


@contextmanager
def reading(what: str) -> Iterator[None]:
    """Inside, OmegaConf and Hydra read numbers in decimal, and what they cannot read is an InputError."""
    # Neither takes a loader, and Hydra opens the files of a `defaults` list by itself.
    original, _utils.get_yaml_loader = _utils.get_yaml_loader, lambda: _DecimalLoader
    try:
        yield
    except (HydraException, OmegaConfBaseException, yaml.YAMLError, UnicodeError, OSError) as error:
        raise InputError(f"Cannot read {what}: {' '.join(str(error).split())[:400]}") from None
    finally:
        _utils.get_yaml_loader = original


def resolved(what: str, key: str, context: Mapping[str, Any]) -> Any:
    """Returns `context[key]`, with its interpolations filled in from the rest and from Hydra's resolvers."""
    setup_globals()
    with reading(what):
        value = OmegaConf.create(dict(context))[key]
        return OmegaConf.to_container(value, resolve=True) if OmegaConf.is_config(value) else value


class _DecimalLoader(_utils.get_yaml_loader()):  # type: ignore[misc]
    """YAML 1.1 takes 010 for 8, 08 for text and 1:30 for 90."""

    def construct_number(self, node: yaml.ScalarNode) -> float:
        if ":" in node.value:
            problem = f"{node.value} is not a number. Write a range as range(1,30), and text in quotes."
            raise yaml.constructor.ConstructorError(None, None, problem, node.start_mark)
        if node.tag == _FLOAT:
            return self.construct_yaml_float(node)
        digits = node.value.replace("_", "")
        return int(digits) if digits.lstrip("+-").isdecimal() else self.construct_yaml_int(node)


_DecimalLoader.add_implicit_resolver(_INT, re.compile(r"[-+]?0[0-9]+$"), list("-+0"))
_DecimalLoader.add_constructor(_INT, _DecimalLoader.construct_number)
_DecimalLoader.add_constructor(_FLOAT, _DecimalLoader.construct_number)
