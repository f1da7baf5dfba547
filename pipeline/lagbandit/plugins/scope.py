"""What must surround any code that runs a plug-in."""

from collections.abc import Iterator
from contextlib import contextmanager

from lagbandit import env_vars
from lagbandit.cell import Cell, WorkerPayload
from lagbandit.errors import InputError, RunError
from lagbandit.plugins import copies, inputs, loader


@contextmanager
def one_command() -> Iterator[None]:
    """Surrounds a command. Nothing that it learned about its plug-ins is left for the next one."""
    try:
        yield
    except (InputError, RunError) as error:
        error.args = (env_vars.hidden(str(error)),)
        raise
    finally:
        loader.forget()
        copies.forget()
        inputs.forget()
        env_vars.in_config.clear()


@contextmanager
def plugins_of(cell: Cell, payload: WorkerPayload) -> Iterator[None]:
    """Inside, the cell's plug-ins can be imported and copied, and what they read is noted."""
    loader.install(payload)
    env_vars.in_config.update(payload.variables)
    parts = cell.plugins(payload)
    targets = [target for part in parts for target in part.targets]
    if not parts:
        yield
        return
    with inputs.watched(targets):
        for target in targets:
            copies.keep(target)
    with inputs.watched(targets, parts):
        for value in (value for part in parts for value in part.arguments.values()):
            if isinstance(value, str):  # a library may open it unseen
                inputs.note_file(value)
        yield
