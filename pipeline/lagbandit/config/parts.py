"""Settles an option and its parameters into a `Part`: resolved, and read from its file."""

import hashlib
import json
from pathlib import Path
from typing import Any

import numpy as np
from omegaconf import OmegaConf

from lagbandit.cell import Assets, Part, facts_of
from lagbandit.config.options import Option
from lagbandit.config.sources import reading
from lagbandit.errors import InputError
from lagbandit.problems.replay import REPLAY_DEFAULTS


class Draft:
    """An option with a value for each parameter. A value may still be an interpolation."""

    def __init__(self, option: Option, values: dict[str, Any], parts: "Parts") -> None:
        self.option, self.values, self._parts = option, values, parts
        self._settled = None if "${" in repr(values) else parts.settle(option, values)

    def settle(self, context: dict[str, Any]) -> "Settled":
        """`context` holds what an interpolation may name: the cell's sizes and its other groups."""
        if self._settled:
            return self._settled
        group = self.option.group
        with reading(f"the parameters of {group}={self.option.name}"):
            values: Any = OmegaConf.to_container(
                OmegaConf.create(context | {group: self.values})[group], resolve=True
            )
        return self._parts.settle(self.option, values)


class Settled:
    def __init__(self, option: Option, part: Part, identity: Any, random: bool) -> None:
        self.option, self.part, self.random = option, part, random
        self.identity = json.dumps(identity, sort_keys=True)


class Parts:
    def __init__(self, assets: Assets) -> None:
        self._assets = assets
        self._digests: dict[str, str] = {}  # of the numbers that each call to a reader gave

    def settle(self, option: Option, values: dict[str, Any]) -> Settled:
        values = {name: option.typed(name, value) for name, value in values.items()}
        passed = {name: value for name, value in values.items() if _is_json(value)}
        text = json.dumps(passed, sort_keys=True)
        if not option.reads_file:
            files = {name: _file_digest(value) for name, value in passed.items() if name == "path"}
            identity = option.target, passed | files, option.content
            part = Part(option.name, option.target, text, option.content)
            return Settled(option, part, identity, "rng" in facts_of(option.callee))
        content = self._read(
            option, {name: value for name, value in passed.items() if name not in REPLAY_DEFAULTS}
        )
        resampled = values["extend"] == "resample"
        part = Part(option.name, option.target, text, content)
        return Settled(option, part, (content, resampled and values["block"]), resampled)

    def _read(self, option: Option, arguments: dict[str, Any]) -> str:
        call = json.dumps([option.target, arguments], sort_keys=True)
        if call not in self._digests:
            array = np.ascontiguousarray(option.callee(**arguments))
            if array.ndim != (2 if option.group == "losses" else 1) or not array.size:
                raise InputError(f"{option.group}={option.name} gave an array of shape {array.shape}.")
            digest = hashlib.sha256(f"{array.dtype} {array.shape}".encode())
            digest.update(array.data)
            self._digests[call] = digest.hexdigest()
            self._assets.arrays[self._digests[call]] = array
        return self._digests[call]


def _is_json(value: Any) -> bool:
    """Any other value is a default in the signature, which applies without being passed."""
    if isinstance(value, list | tuple | dict):
        return all(map(_is_json, value.values() if isinstance(value, dict) else value))
    return value is None or type(value) in (bool, int, float, str)


def _file_digest(path: Any) -> Any:
    """A plug-in that opens its own file is identified by what the file holds."""
    if not isinstance(path, str) or not Path(path).is_file():
        return path
    with open(path, "rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
