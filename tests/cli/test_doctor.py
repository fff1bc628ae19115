"""Where corrections will not apply. tests/e2e/test_settings.py has a folder where they do."""

import pytest

from tests.support.programs import call, script, search_path


@pytest.fixture
def doctor(tmp_path):
    real = script(tmp_path / "real/terraform", "echo Terraform v1.9.0; echo on linux_amd64").parent

    def run(*arguments, **environment):
        done = call("doctor", *arguments, cwd=tmp_path, **{"PATH": str(real)} | environment)
        assert done.code == 1
        assert "Traceback" not in done.stderr
        return done.text

    return run


def test_before_init(tmp_path, doctor):
    text = doctor()
    assert f"Engine Terraform v1.9.0 at {tmp_path}/real/terraform" in text
    assert "will not apply here: - No azurerm provider is locked and installed here." in text
    assert "which bypasses trueplan" in text


def test_every_obstacle_is_listed(tmp_path, doctor):
    (tmp_path / ".trueplan.toml").write_text("[rule]")
    text = doctor(PATH="/nowhere", TRUEPLAN_REPORT="out.pdf")
    for cause in ("Neither terraform nor tofu", "Did you mean 'rules'?", "TRUEPLAN_REPORT is 'out.pdf'"):
        assert cause in text


@pytest.mark.parametrize(
    ("environment", "cause"),
    [
        ({"TRUEPLAN_DISABLE": "all"}, "Every rule that corrects is switched off"),
        ({"TRUEPLAN_REPORT_ONLY": "1"}, "Report-only is on"),
        ({"TF_REATTACH_PROVIDERS": '{"hashicorp/azurerm": {}}'}, "overridden by TF_REATTACH_PROVIDERS"),
    ],
)
def test_variables_that_stand_in_the_way(doctor, environment, cause):
    assert cause in doctor(**environment)


def test_an_engine_that_does_not_work(tmp_path, doctor):
    assert "did not say its version" in doctor(TRUEPLAN_ENGINE=str(script(tmp_path / "broken", "exit 3")))


def test_a_damaged_lock_file(tmp_path, doctor):
    (tmp_path / ".terraform.lock.hcl").write_text('provider "registry.terraform.io/hashicorp/azurerm" {')
    assert "is damaged" in doctor()


def test_chdir_picks_the_folder_and_its_settings(tmp_path, doctor):
    (tmp_path / "live/app").mkdir(parents=True)
    (tmp_path / "live/.trueplan.toml").write_text(
        'rules.hidden-operation = "error"\n'
        'waiver = [{rule = "lock-conflict", address = "module.a.*", reason = "Agreed"}]\n'
        'keep = [{attribute = "tags", keys = ["owner"]}]\n'
    )
    assert "no .trueplan.toml here or above" in doctor()
    assert (
        f"Settings {tmp_path}/live/.trueplan.toml TRUEPLAN_DISABLE=id-spelling id-spelling: off "
        "hidden-operation: error waives lock-conflict on module.a.*: Agreed keeps tags (owner) on every type"
    ) in doctor("-chdir=live/app", TRUEPLAN_DISABLE="id-spelling")
    assert "'gone' is not a folder" in doctor("-chdir=gone")


def test_a_terminal_without_unicode(tmp_path, doctor):
    (tmp_path / ".trueplan.toml").write_text('keep = [{attribute = "tags", keys = ["Zürich"]}]', "utf-8")
    assert "keeps tags (Z\\xfcrich)" in doctor(PYTHONIOENCODING="ascii")


def test_chdir_may_come_first(tmp_path):
    (tmp_path / "app").mkdir()
    assert f"Folder {tmp_path}/app" in call("-chdir=app", "doctor", cwd=tmp_path).text


def test_a_shim_is_recognised(tmp_path, doctor):
    call("shim", "shims", cwd=tmp_path)
    text = doctor(PATH=search_path(tmp_path / "shims", tmp_path / "real"))
    assert f"`terraform` is {tmp_path}/shims/terraform, which calls trueplan" in text
    assert f"at {tmp_path}/real/terraform" in text


def test_it_says_whether_plans_are_rehearsed(doctor):
    assert "Rehearsal works here, with a time budget of 30 s" in doctor()
    assert "Rehearsal is off, because rehearsal_seconds is 0" in doctor(TRUEPLAN_REHEARSAL_SECONDS="0")


def test_it_says_if_batched_refresh_is_off(doctor):
    assert "batched refresh" not in doctor()
    assert "batched refresh is off" in doctor(TRUEPLAN_BATCHED_REFRESH="0")
