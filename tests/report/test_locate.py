import json

import pytest

from trueplan.model.finding import Finding, Severity
from trueplan.report.locate import located

FILES = {
    "live/main.tf": """\
# resource "t" "root" {}
resource "t" "root" {}

module "local" {
  source = "../modules/app"
}

module "downloaded" {
  source = "example/thing/azurerm"
}

module "not_installed" {
  source = "example/other/azurerm"
}
""",
    "live/more.tf.json": '{"resource": {"t": {\n"json": {}}}}',
    "modules/app/app.tf": '\r\n\r\nresource "t" "inner" {\r\n}\r\n',
    "live/.terraform/modules/downloaded/main.tf": 'resource "t" "inner" {}\n',
    "live/.terraform/modules/modules.json": json.dumps(
        {"Modules": [{"Key": "downloaded", "Source": "example", "Dir": ".terraform/modules/downloaded"}]}
    ),
}


@pytest.fixture
def place_of(tmp_path, monkeypatch):
    for name, text in FILES.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_bytes(text.encode())
    monkeypatch.chdir(tmp_path)

    def place_of(address):
        (finding,) = located([Finding("lost-child", Severity.ERROR, address, "")], tmp_path / "live")
        return finding.file, finding.line

    return place_of


@pytest.mark.parametrize(
    ("address", "place"),
    [
        ('t.root["a.b]"]', ("live/main.tf", 2)),
        ("t.json", ("live/more.tf.json", 2)),
        ("module.local[0].t.inner[1]", ("modules/app/app.tf", 3)),
        ("module.downloaded.t.inner", ("live/main.tf", 8)),
        ("module.not_installed.module.deeper.t.inner", ("live/main.tf", 12)),
        ("t.removed", (None, None)),
        ("module.removed.t.inner", (None, None)),
        ("not an address", (None, None)),
        ("", (None, None)),
    ],
)
def test_places(place_of, address, place):
    assert place_of(address) == place


def test_a_module_beside_the_working_directory_has_a_relative_path(place_of, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path / "live")
    assert place_of("module.local.t.inner") == ("../modules/app/app.tf", 3)


def test_a_configuration_elsewhere_has_an_absolute_path(place_of, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path / "modules")
    assert place_of("t.root") == ((tmp_path / "live/main.tf").as_posix(), 2)
