import pytest


@pytest.fixture(scope="session")
def save(tmp_path_factory):
    """Write text, exactly as given, and return its path. Session-wide, so that Hypothesis can use it."""
    folder = tmp_path_factory.mktemp("files")

    def write(text="", name="data.csv", encoding="utf-8"):
        path = folder / name
        path.write_bytes(text.encode(encoding))
        return path

    return write
