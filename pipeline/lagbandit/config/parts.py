"""Turns an option and its parameter values into a `Part`, reading its file if it has one."""

import hashlib
import json
from collections.abc import Collection
from pathlib import Path
from typing import Any, NamedTuple

from lagbandit.cell import BASE, Part, WorkerPayload, is_wrapper, split_base
from lagbandit.config.composing import resolved
from lagbandit.config.options import Option, file_type
from lagbandit.errors import InputError
from lagbandit.plugins import source
from lagbandit.worlds.from_files import FileData, from_array


class ResolvedPart(NamedTuple):
    part: Part
    identity: str  # all that its results depend on, which goes into a cell's id


class UnresolvedPart:
    """An option with a value for each parameter. A value may be an interpolation, such as `${horizon}`."""

    def __init__(self, option: Option, values: dict[str, Any], resolver: "Resolver") -> None:
        self.option, self.values, self._resolver = option, values, resolver
        self._constant = None if "${" in repr(values) else resolver.resolve(option, values)

    def resolve(self, context: dict[str, Any]) -> ResolvedPart:
        """`context` holds what an interpolation may name: the cell's sizes and its other groups."""
        if self._constant:
            return self._constant
        group = self.option.group
        what = f"the parameters of {group}={self.option.name}"
        return self._resolver.resolve(self.option, resolved(what, group, context | {group: self.values}))


class Resolver:
    """Reads each file once, and adds what it holds to the workers' payload."""

    def __init__(self, payload: WorkerPayload, temporary: Collection[str]) -> None:
        self._payload, self._temporary = payload, temporary
        self._digests: dict[str, str] = {}  # of the numbers that each call to a reader gave

    def resolve(self, option: Option, values: dict[str, Any]) -> ResolvedPart:
        values = {name: option.typed(name, value) for name, value in values.items()}
        if is_wrapper(option.callee):
            return self._wrapper(option, values)
        return self._file(option, _passed(values)) if option.reads_file else self._called(option, values)

    def _called(self, option: Option, values: dict[str, Any]) -> ResolvedPart:
        """A plug-in that opens files of its own is identified by what they hold."""
        passed, content = _passed(values), option.content
        data = source.data_files(values) if option.content else {}
        if data:
            self._payload.data.update(data)
            content = hashlib.sha256(" ".join([option.content, *data.values()]).encode()).hexdigest()
        part = Part(option.name, option.target, _json(passed), content, tuple(data.items()))
        if list(data) == [passed.get("path")]:  # where the file lies plays no part
            passed, content = passed | {"path": data[passed["path"]]}, option.content
        return ResolvedPart(part, _json([option.identity, passed, content]))

    def _wrapper(self, option: Option, values: dict[str, Any]) -> ResolvedPart:
        own, of_base = split_base(values)
        wrapper = self._called(option, own)
        if option.base is None:
            return wrapper
        base = self.resolve(option.base, of_base)
        params = own | {"base": base.part.name} | {BASE + name: v for name, v in base.part.arguments.items()}
        content, data = wrapper.part.content + base.part.content, wrapper.part.data + base.part.data
        part = Part(option.name, option.target, _json(params), content, data, base.part)
        return ResolvedPart(part, _json([wrapper.identity, base.identity]))

    def _file(self, option: Option, passed: dict[str, Any]) -> ResolvedPart:
        """A file is identified by its numbers, whatever its name and however it was read."""
        of_model = file_type(option.callee).parameters
        arguments = {name: value for name, value in passed.items() if name not in of_model}
        call = _json([option.group, option.target, arguments])
        if call not in self._digests:
            data = _read(option, arguments)
            self._digests[call] = data.digest()
            self._payload.files[option.group, self._digests[call]] = data
        content = self._digests[call]
        if str(passed.get("path")) in self._temporary:  # its folder is new in each call, and gone after it
            passed["path"] = f"temporary-{content[:8]}/{Path(passed['path']).name}"
        identity = self._payload.files[option.group, content].with_parameters(passed).identity()
        return ResolvedPart(
            Part(option.name, option.target, _json(passed), content), _json([content, identity])
        )


def _json(value: Any) -> str:
    return json.dumps(value, sort_keys=True)


def _passed(values: dict[str, Any]) -> dict[str, Any]:
    """A value that is not JSON is a default in the signature, which applies without being passed."""
    return {name: value for name, value in values.items() if _is_json(value)}


def _is_json(value: Any) -> bool:
    if isinstance(value, list | tuple | dict):
        return all(map(_is_json, value.values() if isinstance(value, dict) else value))
    return value is None or type(value) in (bool, int, float, str)


def _read(option: Option, arguments: dict[str, Any]) -> FileData:
    try:
        data = option.callee(**arguments)
        return data if isinstance(data, FileData) else from_array(option.group, option.name, data)
    except Exception as error:
        if isinstance(error, InputError) or not option.content:
            raise
        raise InputError(f"{option.group}={option.name} raised {type(error).__name__}: {error}") from error
