"""What stock refuses to run, trueplan refuses too, in one message."""

import json

import pytest

from tests.support.wrapped import DATA

LOCK_FILE = ".terraform.lock.hcl"
OLDER = """
terraform {
  required_providers {
    azure = { source = "hashicorp/azurerm", version = "~> 3.0" }
  }
}
"""


def refusal(ws, **options):
    run = ws.trueplan("apply", "-auto-approve", code=1, **options)
    assert run.stdout == ""
    assert not (ws.directory / "terraform.tfstate").exists()
    cause, remedy = run.stderr.splitlines()
    assert cause.startswith("trueplan: ")
    return f"{cause} {remedy}"


def package(ws):
    """An empty folder in place of the link to the installed provider."""
    (folder,) = ws.directory.glob(".terraform/providers/*/*/*/*/*")
    folder.unlink()
    folder.mkdir()
    return folder


def test_a_changed_provider_is_never_run(workspace):
    ws = workspace(DATA)
    program = package(ws) / "terraform-provider-azurerm_v4.74.0"
    program.write_text("#!/bin/sh\ntouch ran\n")
    program.chmod(0o755)
    assert "does not match any of the checksums" in ws.stock("plan", code=1).text

    assert "does not match any checksum" in refusal(ws)
    assert not (ws.directory / "ran").exists()


def test_a_missing_provider(workspace):
    ws = workspace(DATA)
    folder = package(ws)
    assert "trueplan init" in refusal(ws)

    folder.rmdir()
    assert ws.trueplan("plan", code=1) == ws.stock("plan", code=1)


def test_a_provider_that_cannot_start(workspace):
    ws = workspace(DATA)
    program = package(ws) / "terraform-provider-azurerm_v4.74.0"
    program.write_text("#!/bin/sh\necho wrong platform >&2\n")
    (ws.directory / LOCK_FILE).write_text(
        'provider "registry.terraform.io/hashicorp/azurerm" {\n  version = "4.74.0"\n}\n'
    )
    assert "could not be started: Permission denied" in refusal(ws)

    program.chmod(0o755)
    assert "wrong platform" in ws.trueplan("plan", code=1).stderr


@pytest.mark.parametrize(("old", "new"), [("]\n}", ""), ("hashes", "hashs"), ('"4.74.0"', '"latest"')])
def test_a_damaged_lock_file(workspace, old, new):
    ws = workspace(DATA)
    lock = ws.directory / LOCK_FILE
    lock.write_text(lock.read_text().replace(old, new))
    ws.stock("plan", code=1)

    assert "is damaged" in refusal(ws)


@pytest.mark.parametrize("folder", [".", "child"])
def test_a_constraint_that_the_locked_version_does_not_meet(light, folder):
    ws = light('module "child" {\n  source = "./child"\n}\n', files={"child/main.tf": DATA})
    ws.stock("get")
    (ws.directory / folder / "versions.tf").write_text(OLDER)
    assert "Inconsistent dependency lock file" in ws.stock("plan", code=1).text

    assert f'"~> 3.0" in {(ws.directory / folder).resolve()}.' in refusal(ws)


def test_no_engine(light, tmp_path):
    ws = light()
    assert "Neither terraform nor tofu" in refusal(ws, env={"TRUEPLAN_ENGINE": "", "PATH": str(tmp_path)})

    broken = tmp_path / "terraform"
    broken.write_bytes(b"\0not a program")
    broken.chmod(0o755)
    assert "could not be started" in refusal(ws, env={"TRUEPLAN_ENGINE": str(broken)})


def test_variables_that_cannot_be_read(light):
    ws = light()

    assert "TF_CLI_ARGS cannot be read" in refusal(ws, env={"TF_CLI_ARGS": "-var 'open"})
    assert "not a JSON object" in refusal(ws, env={"TF_REATTACH_PROVIDERS": json.dumps([1])})


def test_nothing_hides_behind_syntax_that_is_hard_to_parse(light):
    hard = "locals {\n  a = 1e3\n  b = <<É\nx\nÉ\n}\n"
    ephemeral = 'variable "key" {\n  ephemeral = true\n}\n'
    ws = light(hard + OLDER)
    assert "Inconsistent dependency lock file" in ws.stock("plan", code=1).text
    assert '"~> 3.0"' in refusal(ws)

    marker = "A" * 300  # The engine takes it, and our parser does not.
    for hidden in (OLDER, ephemeral):
        (ws.directory / "main.tf").write_text(f"locals {{\n  a = <<{marker}\nx\n{marker}\n}}\n{hidden}")
        assert "cannot parse line" in refusal(ws)

    (ws.directory / "main.tf").write_text("locals {\n  a = = 1\n}\n" + OLDER)
    assert "Invalid expression" in ws.trueplan("plan", code=1).text

    (ws.directory / "main.tf").write_text(hard + ephemeral + DATA)
    assert "1 added" in ws.trueplan("apply", "-auto-approve", "-var=key=a").text
