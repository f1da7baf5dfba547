"""The tests follow the source's layout, and reach its private names through one module."""

import ast
from pathlib import Path

import lagbandit

TESTS = Path(__file__).parent
PUBLIC = ("lagbandit.compiled", "lagbandit.plain", *(f"lagbandit.{name}" for name in lagbandit.__all__))


def imported_by(file):
    for node in ast.walk(ast.parse(file.read_text())):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


def test_private_names_come_through_the_support_module():
    private = [
        (file.name, name)
        for file in [*TESTS.rglob("test_*.py"), *TESTS.rglob("conftest.py")]
        for name in imported_by(file)
        if name.startswith("lagbandit.") and ".".join(name.split(".")[:2]) not in PUBLIC
    ]
    assert private == []


def test_each_folder_of_tests_is_named_for_a_package():
    folders = {file.parent.relative_to(TESTS) for file in TESTS.rglob("test_*.py")}
    assert [folder for folder in folders if not (Path(lagbandit.__file__).parent / folder).is_dir()] == []
