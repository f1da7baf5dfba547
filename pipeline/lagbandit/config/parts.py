"""Settles an option and its parameters into a `Part`: resolved, and read from its file."""

import hashlib
import json
from collections.abc import Collection
from pathlib import Path
from typing import Any

import numpy as np

from lagbandit.cell import BASE, Part, WorkerPayload, facts_of, revision_of, split_base
from lagbandit.config.bases import Wrapping
from lagbandit.config.options import PLAYS, Option
from lagbandit.config.reading import resolved
from lagbandit.errors import InputError
from lagbandit.plugins import source
from lagbandit.worlds.replay import REPLAY_DEFAULTS


class UnresolvedPart:
    """An option with a value for each parameter. A value may still be an interpolation."""

    def __init__(self, option: Option, values: dict[str, Any], parts: "Parts") -> None:
        self.option, self.values, self._parts = option, values, parts
        self._settled = None if "${" in repr(values) else parts.settle(option, values)

    def settle(self, context: dict[str, Any]) -> "ResolvedPart":
        """`context` holds what an interpolation may name: the cell's sizes and its other groups."""
        if self._settled:
            return self._settled
        group = self.option.group
        what = f"the parameters of {group}={self.option.name}"
        values = resolved(what, group, context | {group: self.values})
        return self._parts.settle(self.option, values)


class ResolvedPart:
    def __init__(self, option: Option, part: Part, identity: Any, random: bool) -> None:
        self.option, self.part, self.random = option, part, random
        self.identity = json.dumps(identity, sort_keys=True) + revision_of(option.callee)


class Parts:
    def __init__(self, assets: WorkerPayload, temporary: Collection[str]) -> None:
        self._assets, self._temporary = assets, temporary
        self._digests: dict[str, str] = {}  # of the numbers that each call to a reader gave

    def settle(self, option: Option, values: dict[str, Any]) -> ResolvedPart:
        values = {name: option.typed(name, value) for name, value in values.items()}
        if isinstance(option, Wrapping):
            return self._wrapping(option, values)
        passed = {name: value for name, value in values.items() if _is_json(value)}
        if not option.reads_file:
            return self._called(option, values, passed)
        content = self._read(
            option, {name: value for name, value in passed.items() if name not in REPLAY_DEFAULTS}
        )
        if str(passed.get("path")) in self._temporary:  # its folder is new in each call, and gone after it
            passed["path"] = f"temporary-{content[:8]}/{Path(passed['path']).name}"
        resampled = values.get("extend") == "resample"
        part = Part(option.name, option.target, json.dumps(passed, sort_keys=True), content)
        return ResolvedPart(option, part, (content, resampled and values["block"]), resampled)

    def _wrapping(self, option: Wrapping, values: dict[str, Any]) -> ResolvedPart:
        """With its default base, a wrapper has no parameter `base`."""
        own, its = split_base(values)
        alone = self._called(option, own, own)
        if option.base is None:
            return alone
        base = self.settle(option.base, its)
        params = own | {"base": base.part.name} | {BASE + name: v for name, v in base.part.arguments.items()}
        content, data = alone.part.content + base.part.content, alone.part.data + base.part.data
        part = Part(option.name, option.target, json.dumps(params, sort_keys=True), content, data, base.part)
        return ResolvedPart(option, part, (alone.identity, base.identity), base.random)

    def _called(self, option: Option, values: dict[str, Any], passed: dict[str, Any]) -> ResolvedPart:
        """A plug-in that opens files of its own is identified by what they hold."""
        text, random = json.dumps(passed, sort_keys=True), "rng" in facts_of(option.callee)
        data = source.data_files(values) if option.content else {}
        if not data:
            part = Part(option.name, option.target, text, option.content)
            return ResolvedPart(option, part, (option.target, passed, option.content), random)
        self._assets.data.update(data)
        content = hashlib.sha256(" ".join([option.content, *data.values()]).encode()).hexdigest()
        part = Part(option.name, option.target, text, content, tuple(data.items()))
        if list(data) == [passed.get("path")]:  # where the file lies plays no part
            identity = option.target, passed | {"path": data[passed["path"]]}, option.content
            return ResolvedPart(option, part, identity, random)
        return ResolvedPart(option, part, (option.target, passed, content), random)

    def _read(self, option: Option, arguments: dict[str, Any]) -> str:
        call = json.dumps([option.target, arguments], sort_keys=True)
        if call not in self._digests:
            array = _array_from(option, arguments)
            listed = array.ndim == 1 and (option.group == "delays" or option.target == PLAYS)
            if not (listed or array.ndim == 2) or not array.size:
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


def _array_from(option: Option, arguments: dict[str, Any]) -> np.ndarray:
    try:
        return np.ascontiguousarray(option.callee(**arguments))
    except Exception as error:
        if isinstance(error, InputError) or not option.content:
            raise
        raise InputError(f"{option.group}={option.name} raised {type(error).__name__}: {error}") from error
