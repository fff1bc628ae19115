"""An apply is stopped after it has created one resource, while Azure holds back the second."""

import os
import signal
import subprocess

import pexpect
import pytest

from tests.support.processes import PATIENCE, Background, wait_for, working_in
from tests.support.wrapped import STATE_LOCK, identity, provisioner, workflow

FIRST = "azurerm_user_assigned_identity.first"
APPLY = ("apply", "-auto-approve")
ONCE, TWICE = "Interrupt received.", "Two interrupts received."


@pytest.fixture
def ws(workspace, sandbox):
    sandbox.seed_group("rg")
    return workspace(identity("first") + identity("second", f"depends_on = [{FIRST}]"))


@pytest.fixture
def held(sandbox):
    return sandbox.hang("PUT", "identity-second").reached


def start(ws, held, *flags):
    running = Background(ws.trueplan, *APPLY, *flags)
    running.wait_for(held.is_set, "the second create")
    return running


def in_terminal(ws, *arguments):
    return pexpect.spawn(
        str(ws.trueplan.path),
        list(arguments),
        cwd=ws.directory,
        env=ws.env,
        timeout=PATIENCE,
        encoding="utf-8",
    )


def assert_saved_and_unlocked(ws):
    assert FIRST in ws.resources()
    assert not (ws.directory / STATE_LOCK).exists()


def test_ctrl_c_once(ws, held):
    terminal = in_terminal(ws, *APPLY)
    assert held.wait(PATIENCE)

    terminal.sendintr()

    screen = terminal.read()
    assert terminal.wait() == 1
    assert screen.count(ONCE) == 1
    assert TWICE not in screen
    assert_saved_and_unlocked(ws)


def test_ctrl_c_twice(ws, held):
    terminal = in_terminal(ws, *APPLY)
    assert held.wait(PATIENCE)
    # A provider that does not stop when it is asked to is why one presses it again.
    for provider in working_in(ws.directory, "terraform-provi"):
        provider.suspend()

    terminal.sendintr()
    terminal.expect_exact(ONCE)
    state = ws.directory / "terraform.tfstate"
    wait_for(lambda: "identity-first" in state.read_text(), "the state to be saved")
    terminal.sendintr()

    assert terminal.read().count(TWICE) == 1
    assert terminal.wait() == 1
    assert_saved_and_unlocked(ws)


def test_ctrl_c_at_the_prompt(light):
    ws = light()
    terminal = in_terminal(ws, "apply")
    terminal.expect("Enter a value:")

    terminal.sendintr()

    assert "Nothing was applied" in terminal.read()
    assert terminal.wait() == 1
    assert not (ws.directory / "terraform.tfstate").exists()


@pytest.mark.parametrize("send", [os.kill, os.killpg], ids=["alone", "group"])
def test_sigterm(ws, held, send):
    running = start(ws, held)

    send(running.process.pid, signal.SIGTERM)

    run = running.finish()
    assert run.code == 1
    assert run.text.count(ONCE) == 1
    assert TWICE not in run.text
    assert_saved_and_unlocked(ws)


def test_the_engine_is_killed(ws, held):
    running = start(ws, held)
    (engine,) = (each for each in working_in(ws.directory) if each.name() == "terraform")

    engine.kill()

    run = running.finish()
    assert run.code == 128 + signal.SIGKILL
    assert "Traceback" not in run.stderr
    assert not working_in(ws.directory)


# With -json, the engine's output passes through trueplan.
@pytest.mark.parametrize("flags", [[], ["-json"]], ids=str)
def test_trueplan_is_killed(ws, held, flags):
    running = start(ws, held, *flags)

    running.process.kill()

    running.finish()
    wait_for(lambda: not working_in(ws.directory), "the engine to end")
    assert_saved_and_unlocked(ws)


def test_the_whole_group_is_killed(ws, held, temporary):
    running = start(ws, held)

    os.killpg(running.process.pid, signal.SIGKILL)

    running.finish()
    wait_for(lambda: not working_in(ws.directory), "the provider to end")
    assert not list(temporary.glob("trueplan-????????"))


def test_the_provider_crashes(workspace, sandbox):
    """It does so on reading a workflow whose parameters are null."""
    sandbox.seed_group("rg")
    sandbox.add_policy(
        "Microsoft.Logic/workflows", lambda each: each["properties"]["definition"].update(parameters=None)
    )
    ws = workspace(identity("first") + workflow(f"depends_on = [{FIRST}]"))
    panic = "panic: interface conversion"
    assert panic in ws.stock(*APPLY, "-state=stock.tfstate", code=1).stderr
    for created in sandbox.ids(f"/subscriptions/{sandbox.subscription}/resourceGroups/rg/providers"):
        sandbox.delete(created)

    run = ws.trueplan(*APPLY, code=1)

    assert panic in run.stderr
    assert "logic_app_workflow_resource.go" in run.stderr
    assert_saved_and_unlocked(ws)


def test_output_is_closed_from_the_start(light):
    ws = light()

    done = subprocess.run(
        ["sh", "-c", '"$0" apply -auto-approve -json <&- >&-', ws.trueplan.path],
        cwd=ws.directory,
        env=ws.env,
        stderr=subprocess.PIPE,
        timeout=PATIENCE,
    )

    assert (done.returncode, done.stderr) == (0, b"")
    assert list(ws.resources()) == ["terraform_data.a"]


@pytest.mark.parametrize(("flags", "code"), [([], 128 + signal.SIGPIPE), (["-json"], 0)], ids=str)
def test_output_is_closed_during_an_apply(light, flags, code):
    """The engine dies of it, as it does alone, unless its output passes through trueplan."""
    ws = light(f'resource "terraform_data" "a" {{\n  {provisioner("touch started; cat gate")}\n}}\n')
    os.mkfifo(ws.directory / "gate")
    running = Background(ws.trueplan, *APPLY, *flags)
    running.wait_for((ws.directory / "started").exists, "the provisioner")

    running.process.stdout.close()
    running.process.stdout = None
    (ws.directory / "gate").write_text("open\n")

    run = running.finish()
    assert (run.code, run.stderr) == (code, "")
