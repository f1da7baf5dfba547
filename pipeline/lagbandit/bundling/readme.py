"""Writes a bundle's README.md, which tells a referee what to run."""

import shlex

from lagbandit.bundling import manifest
from lagbandit.bundling.layout import Layout
from lagbandit.bundling.manifest import Manifest
from lagbandit.bundling.user_files import OUT
from lagbandit.invocation import Invocation, command_line

TEXT = """\
# {title}

This folder reproduces a sweep of lagbandit, with {size}. It ran on Python {python}.
{variables}
Run these commands here. They run the Python code in this folder.

```sh
python3 -m venv .venv
. .venv/bin/activate
pip install -r requirements.txt
{run}
{check}
```

`run` writes `{out}/report.html`. It resumes if it is stopped, and exits with 1 if a bound is violated.
The last command compares your traces with the author's, bit for bit, and exits with 0 if they are the same.

| File | Holds |
|---|---|
| `{manifest}` | The command, and a digest of each cell's traces |
| `resolved.yaml` | The whole config, with its defaults filled in. It is only for reading. |
| `requirements.txt`, `lagbandit-*.whl` | The versions of the packages, and the author's copy of lagbandit |
{files}"""
VARIABLES = """
The sweep read these environment variables: {}. Their values are not in this folder.
Ask the author for them, and set them first.
"""


def readme(title: str, contents: Manifest, layout: Layout) -> bytes:
    settings = "".join(f'{name}="$PWD"/{shlex.quote(place)} ' for name, place in layout.variables.items())
    names = contents.variables
    return TEXT.format(
        title=title or "A sweep of lagbandit",
        size=contents.size_in_words,
        python=contents.versions.get("python"),
        variables=VARIABLES.format(", ".join(f"`{name}`" for name in names)) if names else "",
        run=settings + command_line(contents.command),
        check=settings + Invocation("bundle").with_flags(check=manifest.NAME).on_folder(OUT),
        out=OUT,
        manifest=manifest.NAME,
        files="| The others | The author's YAML, plug-ins and input files |\n" if layout.files else "",
    ).encode()
