"""Turns an option and its parameter values into a `Part`, reading its file if it has one."""

import json
from collections.abc import Collection
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from lagbandit import env_vars
from lagbandit.cell import BASE, Part, WorkerPayload, is_wrapper, short_digest, split_base
from lagbandit.config.composing import resolved
from lagbandit.config.options import UNSTORED, Option, file_type, is_json
from lagbandit.errors import InputError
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
        what, context = f"the parameters of {group}={self.option.name}", context | {group: self.values}
        values, is_private = self._resolver.interpolated(what, group, context)
        expressions = {
            name: value
            for name, value in self.values.items()
            if is_private
            and "${" in repr(value)
            and self._resolver.interpolated(what, group, context, name)[1]
        }
        return self._resolver.resolve(self.option, values, expressions)


class Resolver:
    """Reads each file once, and adds what it holds to the workers' payload."""

    def __init__(self, payload: WorkerPayload, temporary: Collection[str]) -> None:
        self._payload, self._temporary = payload, temporary
        self._digests: dict[str, str] = {}  # of the numbers that each call to a reader gave

    def interpolated(self, what: str, key: str, context: dict[str, Any], *inner: str) -> tuple[Any, bool]:
        """Returns what `resolved` does, and whether it took a value from the environment."""
        read = []

        def note(name: str, value: str | None) -> None:
            if value is not None:
                self._payload.variables[name] = env_vars.in_config[name] = value
                read.append(name)

        with env_vars.watched(note):
            return resolved(what, key, context, *inner), bool(read)

    def resolve(
        self, option: Option, values: dict[str, Any], expressions: dict[str, Any] | None = None
    ) -> ResolvedPart:
        """`expressions` are stored and shown in place of the values that come from the environment."""
        values = {name: option.typed(name, value) for name, value in values.items()}
        if is_wrapper(option.callee):
            part, identity = self._wrapper(option, values)
        elif option.reads_file:
            part, identity = self._file(option, _passed(values))
        else:
            part, identity = _called(option, values)
        if not expressions:
            return ResolvedPart(part, identity)
        passed = part.arguments
        private = _json({name: passed[name] for name in expressions})
        part = replace(part, params=_json(passed | expressions), private=private)
        if option.reads_file:  # it is identified by its numbers
            return ResolvedPart(part, identity)
        digest = env_vars.digest(private)
        return ResolvedPart(replace(part, content=short_digest(part.content, digest)), identity + digest)

    def _wrapper(self, option: Option, values: dict[str, Any]) -> ResolvedPart:
        own, of_base = split_base(values)
        wrapper = _called(option, own)
        if option.base is None:
            return wrapper
        base = self.resolve(option.base, of_base)
        params = (
            wrapper.part.arguments
            | {"base": base.part.name}
            | {BASE + name: v for name, v in base.part.arguments.items()}
        )
        contents = wrapper.part.content, base.part.content
        content = short_digest(*contents) if all(contents) else "".join(contents)
        part = Part(option.name, option.target, _json(params), content, base.part)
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


def _called(option: Option, values: dict[str, Any]) -> ResolvedPart:
    part = Part(option.name, option.target, _json(passed := _passed(values)), option.content)
    return ResolvedPart(part, _json([option.identity, passed, option.content]))


def _json(value: Any) -> str:
    return json.dumps(value, sort_keys=True)


def _passed(values: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in values.items() if is_json(value) and value != UNSTORED}


def _read(option: Option, arguments: dict[str, Any]) -> FileData:
    try:
        data = option.callee(**arguments)
        return data if isinstance(data, FileData) else from_array(option.group, option.name, data)
    except Exception as error:
        if isinstance(error, InputError) or not option.content:
            raise
        raise InputError(f"{option.group}={option.name} raised {type(error).__name__}: {error}") from error
