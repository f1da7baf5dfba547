"""Calls Hydra and OmegaConf. They read numbers in decimal here, and their errors become `InputError`."""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import reduce
from operator import getitem
from threading import Lock
from typing import Any

import yaml
from hydra import compose, initialize_config_module
from hydra.core.config_store import ConfigStore
from hydra.core.global_hydra import GlobalHydra
from hydra.core.singleton import Singleton
from hydra.core.utils import JobRuntime, setup_globals
from hydra.errors import HydraException
from hydra.version import VersionBase
from omegaconf import OmegaConf, _utils
from omegaconf.basecontainer import BaseContainer
from omegaconf.errors import OmegaConfBaseException

from lagbandit.errors import InputError

_INT, _FLOAT = "tag:yaml.org,2002:int", "tag:yaml.org,2002:float"
_HYDRA_STATE, _HYDRA_LOCK = (GlobalHydra, JobRuntime, VersionBase), Lock()


def composed(entries: Sequence[Any], overrides: Sequence[str] = (), file: str = "lagbandit's conf/") -> Any:
    """Returns what Hydra composes from a `defaults` list and overrides. `file` is named in an error."""
    with _own_hydra(), reading(file):
        ConfigStore.instance().store("lagbandit", {"defaults": [*entries, "_self_"]})
        return OmegaConf.to_container(compose("lagbandit", list(overrides), return_hydra_config=True))


@contextmanager
def _own_hydra() -> Iterator[None]:
    """Starts Hydra on conf/. Its state is global, so that of a program that calls us is set aside."""
    instances, store = Singleton._instances, ConfigStore.instance()
    with _HYDRA_LOCK:
        theirs: dict[type, Singleton] = {cls: instances.pop(cls) for cls in _HYDRA_STATE if cls in instances}
        their_configs, store.repo = store.repo, {"hydra": store.repo["hydra"]}
        try:
            with initialize_config_module("lagbandit.conf", version_base=None):
                yield
        finally:
            store.repo |= their_configs
            for cls in _HYDRA_STATE:
                instances.pop(cls, None)
            instances.update(theirs)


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


def resolved(what: str, key: str, context: Mapping[str, Any], *inner: str) -> Any:
    """Returns `context[key]`, or its entry at `inner`, with its interpolations filled in."""
    setup_globals()
    with reading(what):
        value = reduce(getitem, inner, OmegaConf.create(dict(context))[key])
        return OmegaConf.to_container(value, resolve=True) if OmegaConf.is_config(value) else value


@contextmanager
def replacing_resolvers() -> Iterator[None]:
    """Inside, a plug-in may register a resolver again, as it does when a second command imports it."""
    before = BaseContainer._resolvers
    BaseContainer._resolvers = {name: each for name, each in before.items() if name.startswith("oc.")}
    try:
        yield
    finally:
        BaseContainer._resolvers = before | BaseContainer._resolvers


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
