"""What a referee installs: the versions of the packages, and a wheel of the lagbandit that is running.

A version number does not tell two checkouts of lagbandit apart, so its own code travels with the bundle.
"""

import base64
import hashlib
import logging
import re
from collections.abc import Collection, Mapping
from importlib.metadata import distribution, packages_distributions, requires, version

from lagbandit.bundling.archive import zipped

log = logging.getLogger("lagbandit")

WHEEL = f"lagbandit-{version('lagbandit')}-py3-none-any.whl"


def requirements(as_run: Mapping[str, str], imported: Collection[str]) -> bytes:
    """Pins lagbandit's dependencies and the packages that plug-ins import.

    A sweep records the versions that can change its results. The others are those installed now.
    """
    names = {re.split(r"[^\w.-]", each)[0] for each in requires("lagbandit") or () if "extra ==" not in each}
    providers = packages_distributions() if set(imported) - names else {}
    for name in {name for package in imported for name in providers.get(package, ())} - names:
        names.add(name)
        if distribution(name).read_text("direct_url.json"):
            log.warning("%s was not installed from a package index, so send it along with the bundle.", name)
    pins = [f"{name}=={as_run.get(name) or version(name)}" for name in sorted(names, key=str.lower)]
    return "\n".join([f"./{WHEEL}", *pins, ""]).encode()


def wheel(package: Mapping[str, bytes]) -> bytes:
    """Packs the installed files again, since an installation has no source tree to build from."""
    files, installed = dict(package), distribution("lagbandit")
    info = f"lagbandit-{installed.version}.dist-info"
    for name in ("METADATA", "WHEEL", "entry_points.txt"):
        files[f"{info}/{name}"] = (installed.read_text(name) or "").encode()
    record = [f"{name},sha256={_digest(data)},{len(data)}\n" for name, data in files.items()]
    return zipped(files | {f"{info}/RECORD": "".join([*record, f"{info}/RECORD,,\n"]).encode()})


def _digest(data: bytes) -> str:
    return base64.urlsafe_b64encode(hashlib.sha256(data).digest()).decode().rstrip("=")
