import json

import pytest

from trueplan.errors import UserError
from trueplan.unclash.backup import Backups, find_manifests, load


@pytest.fixture
def manifest(tmp_path):
    return Backups(tmp_path / "backups").save(tmp_path, "../prod:eu", b"state", ["a.b"])


def test_the_format_is_the_documented_one(tmp_path, manifest):
    names = sorted(path.name for path in manifest.parent.iterdir())
    assert names == [".gitignore", "0001-___prod_eu.backup.json", "0001-___prod_eu.tfstate"]
    assert json.loads(manifest.read_bytes()) == {
        "format": "trueplan-unclash-backup",
        "version": 1,
        "directory": str(tmp_path),
        "workspace": "../prod:eu",
        "addresses": ["a.b"],
    }
    assert find_manifests(manifest.parent) == [manifest]
    assert load(manifest)[1] == b"state"


@pytest.mark.parametrize(
    ("text", "message"),
    [('{"version": 2}', "of version 2"), ("{", "cannot be read"), ("[]", "cannot be read")],
)
def test_a_newer_or_damaged_manifest_is_refused(manifest, text, message):
    manifest.write_text(text)
    with pytest.raises(UserError, match=message):
        load(manifest)


def test_a_folder_without_manifests_is_no_backup(tmp_path):
    with pytest.raises(UserError, match="is not a backup"):
        find_manifests(tmp_path)
