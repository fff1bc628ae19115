"""Every test here ends with a check that no process, socket or private file is left."""

import contextlib
import tempfile
from pathlib import Path

import psutil
import pytest

from tests.support.processes import wait_for, working_in
from tests.support.wrapped import DATA


@pytest.fixture(autouse=True)
def temporary(tmp_path, monkeypatch):
    """TMPDIR for the commands of one test. It is short, because it holds sockets."""
    with tempfile.TemporaryDirectory(dir="/tmp", prefix="t ") as folder:
        monkeypatch.setenv("TMPDIR", folder)
        yield Path(folder)
        try:
            wait_for(lambda: not working_in(tmp_path), "every process to end")
            assert not list(Path(folder).glob("trueplan-????????"))
        finally:
            for process in working_in(tmp_path):
                with contextlib.suppress(psutil.Error):
                    process.kill()


@pytest.fixture
def light(workspace):
    """Workspaces where azurerm is installed but unused: they are wrapped, and no schema has to be loaded."""

    def make(configuration=DATA, **options):
        ws = workspace(**options)
        (ws.directory / "generated.tf").unlink()
        (ws.directory / "main.tf").write_text(configuration)
        return ws

    return make
