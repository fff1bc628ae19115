"""Nothing is applied, or saved under the user's name, without a review."""

import os
import stat
import subprocess
import threading
import zipfile

import pytest

from tests.support.processes import PATIENCE
from tests.support.wrapped import DATA, engine_with, identity

BROKEN = """
variable "file" {
  default = "missing"
}
output "b" {
  value = file(var.file)
}
"""


@pytest.mark.parametrize(
    ("arguments", "env"),
    [
        (["", "apply", "--auto-approve=T"], {}),
        (["-auto-approve"], {"TF_CLI_ARGS": "apply"}),
        (["plan", "--out", "-no-color", "saved"], {}),
        (["plan", "-out=saved", "-state"], {}),
        (["apply", "-auto-approve"], {"TF_CLI_ARGS_apply": "; -help"}),
    ],
    ids=str,
)
def test_no_spelling_gets_past_a_failing_review(light, arguments, env):
    ws = light()

    ws.trueplan(*arguments, env=env | engine_with(ws, "exit 3"), code=None)

    assert not (ws.directory / "terraform.tfstate").exists()
    assert not (ws.directory / "saved").exists()


def test_a_failed_show_applies_nothing(light):
    ws = light()
    ws.stock("apply", "-auto-approve")
    ws.stock("plan", "-destroy", "-out=-h")
    failing = engine_with(ws, "echo out of memory >&2; exit 1")

    for arguments in (["destroy", "-auto-approve", ""], ["apply", "--", "-h"]):
        run = ws.trueplan(*arguments, env=failing, code=1)
        assert "nothing was applied: out of memory" in run.text

    assert list(ws.resources()) == ["terraform_data.a"]


@pytest.mark.parametrize("name", ["TERM", "INT"])
def test_a_signal_between_the_stages_applies_nothing(light, name):
    ws = light()

    run = ws.trueplan("apply", "-auto-approve", env=engine_with(ws, f"kill -{name} $PPID"), code=1)

    assert run.stderr == "\ntrueplan: interrupted. Nothing was applied.\n"
    assert not (ws.directory / "terraform.tfstate").exists()


def test_the_plan_that_was_reviewed_is_the_one_applied(light):
    ws = light()
    ws.stock("plan", "-out=saved")
    (ws.directory / "main.tf").write_text(DATA.replace("one", "another"))
    ws.stock("plan", "-out=other")

    ws.trueplan("apply", "saved", env=engine_with(ws, "cp other saved"))

    assert ws.resources()["terraform_data.a"]["input"]["value"] == "one"


def test_a_rejected_plan_leaves_no_file_and_no_write(workspace, sandbox):
    group = sandbox.seed_group("rg")
    ws = workspace(identity("a"))
    ws.stock("apply", "-auto-approve")
    sandbox.add_lock(group)
    sandbox.clear_log()
    (ws.directory / "saved").write_text("an earlier plan")

    run = ws.trueplan("plan", "-destroy", "-out=saved", "-detailed-exitcode", code=1)

    assert "lock-conflict" in run.stderr
    assert "Saved the plan" not in run.stdout
    assert not (ws.directory / "saved").exists()
    assert not sandbox.writes


def test_a_plan_that_errors_leaves_only_a_file_that_cannot_be_applied(light):
    ws = light(DATA + BROKEN)

    ws.trueplan("plan", "-out=saved", code=1)

    assert ws.show("saved")["errored"]
    assert "errored" in ws.trueplan("apply", "saved", code=1).stderr
    ws.stock("apply", "saved", code=1)


def test_a_run_that_fails_before_planning_keeps_an_existing_file(light):
    ws = light("not a configuration")
    (ws.directory / "notes").write_text("mine")

    ws.trueplan("plan", "-out=notes", code=1)

    assert (ws.directory / "notes").read_text() == "mine"


def test_a_plan_whose_output_is_cut_off_is_not_saved(light):
    """The engine writes the file, and then dies as it prints the plan."""
    ws = light()
    reader, writer = os.pipe()
    os.close(reader)

    with os.fdopen(writer, "wb") as closed:
        codes = [
            subprocess.call(
                [command.path, "plan", f"-out={name}"], cwd=ws.directory, env=ws.env, stdout=closed
            )
            for command, name in ((ws.stock, "theirs"), (ws.trueplan, "ours"))
        ]

    assert codes == [-13, 128 + 13]
    assert not (ws.directory / "ours").exists()


def test_out_may_be_something_other_than_a_file(light):
    ws = light()
    (ws.directory / "nowhere").symlink_to(os.devnull)
    assert "Saved the plan to: nowhere" in ws.trueplan("plan", "-out=nowhere").stdout
    ws.trueplan("plan", "-out=nowhere", env=engine_with(ws, "exit 1"), code=1)
    assert stat.S_ISCHR((ws.directory / "nowhere").stat().st_mode)

    pipe, copy = ws.directory / "pipe", ws.directory / "copy"
    os.mkfifo(pipe)
    reader = threading.Thread(target=lambda: copy.write_bytes(pipe.read_bytes()), daemon=True)
    reader.start()
    ws.trueplan("plan", "-out=pipe")
    reader.join(PATIENCE)
    assert zipfile.is_zipfile(copy)

    assert "Failed to write plan file" in ws.trueplan("plan", "-out=.terraform", code=1).stderr
