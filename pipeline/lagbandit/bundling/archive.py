"""Makes a zip file that holds no times or owners, so the same files always give the same bytes."""

import io
import stat
from collections.abc import Iterable, Mapping
from zipfile import ZIP_DEFLATED, ZipFile, ZipInfo


def zipped(files: Mapping[str, bytes], folders: Iterable[str] = ()) -> bytes:
    with ZipFile(buffer := io.BytesIO(), "w") as archive:
        for name in sorted(set(folders) - {"."}):
            archive.mkdir(name, 0o755)
        for name in sorted(files):
            entry = ZipInfo(name)
            entry.external_attr = (stat.S_IFREG | 0o644) << 16
            archive.writestr(entry, files[name], ZIP_DEFLATED)
    return buffer.getvalue()
