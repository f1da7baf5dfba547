"""What must surround any code that runs a plug-in."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from lagbandit import env_vars
from lagbandit.cell import Cell, Part, WorkerPayload, resolve
from lagbandit.errors import InputError, RunError, StoreError
from lagbandit.plugins import inputs, loader, shared_state


@contextmanager
def one_command() -> Iterator[None]:
    """Surrounds a command. Nothing that it learned about its plug-ins is left for the next one."""
    env_vars.in_config.clear()  # here, since the last command's error is printed after it has ended
    try:
        yield
    except (InputError, RunError, StoreError) as error:
        error.args = (env_vars.hidden(str(error)),)
        raise
    finally:
        loader.forget()
        shared_state.of_plugins.forget()
        inputs.forget()


@contextmanager
def plugins_of(cells: Iterable[Cell], payload: WorkerPayload) -> Iterator[list[Part]]:
    """Gives the cells' plug-ins. Inside, those can be imported, and what they read is noted."""
    loader.install(payload)
    env_vars.in_config.update(payload.variables)
    parts = list(dict.fromkeys(part for cell in cells for part in cell.plugins(payload)))
    if not parts:
        yield parts
        return
    targets = [target for part in parts for target in part.targets]
    with inputs.watched(targets):
        for target in targets:
            shared_state.of_plugins.add(resolve(target))
    with inputs.watched(targets, parts):
        for value in (value for part in parts for value in part.arguments.values()):
            if isinstance(value, str):  # a library may open it unseen
                inputs.note_file(value)
        yield parts


@contextmanager
def trying_out(cell: Cell, payload: WorkerPayload) -> Iterator[None]:
    """Like `plugins_of`, for a trial before the real runs. It leaves the plug-ins' shared state unchanged."""
    with plugins_of([cell], payload), shared_state.of_plugins.put_back():
        yield
