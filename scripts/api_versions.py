"""Writes the catalog's table of API versions, from the SDKs that a checkout of azurerm vendors.

python scripts/api_versions.py CHECKOUT > src/trueplan/catalog/data/api_versions.tsv
"""

import argparse
import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from trueplan.catalog.types import resource_types

_HEADER = """\
# The API versions at which each type can be read. Written by scripts/api_versions.py from the SDKs that
# azurerm {release} vendors: the newest that has the call, and a preview only where there is no other.
#
# get:   for the object itself
# list:  for its collection, which is its ID without the last name; empty if the SDK has no such call
type\tget\tlist"""

_SDK = "vendor/github.com/hashicorp/go-azure-sdk/resource-manager"
_COMMON_IDS = "vendor/github.com/hashicorp/go-azure-helpers/resourcemanager/commonids"
_OLDER_SDKS = ("vendor/github.com/Azure/azure-sdk-for-go/services", "vendor/github.com/jackofallops/kermit")

_ID = re.compile(r'func \(id (\w+)\) ID\(\) string \{\s+fmtString := "([^"]+)"')
_CALL = re.compile(
    r"\(ctx context\.Context, id (commonids\.)?(\w+)[^\n]*\n.*?HttpMethod:\s+http\.MethodGet,"
    r'.*?Path:\s+(?:id\.ID\(\)|fmt\.Sprintf\("%s([^"]*)")',
    re.DOTALL,
)
_OLDER_CALL = re.compile(
    r'const APIVersion = "([^"]+)"(?:(?!\nfunc ).)*?autorest\.AsGet\(\),\s+[^\n]*\s+'
    r'autorest\.WithPathParameters\("([^"]+)"',
    re.DOTALL,
)


def table(checkout: Path) -> str:
    """The text of api_versions.tsv."""
    versions: dict[str, set[str]] = defaultdict(set)
    for path, version in (*_gets(checkout), *_older_gets(checkout)):
        versions[_pattern(path)].add(version)
    release = re.findall(r"^## (\S+)", (checkout / "CHANGELOG.md").read_text(encoding="utf-8"), re.MULTILINE)
    lines = [_HEADER.format(release=release[0])]
    for name, known in resource_types().items():
        if known.kind == "arm":
            collection, _, last = _pattern(known.form).rpartition("/")
            # A DNS zone's record types share one call, which takes the type as a name.
            untyped = collection.rpartition("/")[0] + "/*"
            is_record = name.endswith("_record") and "dns" in name
            collection = untyped if is_record else collection
            found = versions[f"{collection}/{last}"] | versions[f"{collection}/*"]
            listed = versions[collection] | versions[collection.replace("/default/", "/*/")]
            if found or listed:
                lines.append(f"{name}\t{_newest(found)}\t{_newest(listed)}")
    return "\n".join(lines) + "\n"


def _gets(checkout: Path) -> Iterator[tuple[str, str]]:
    """The path and API version of each GET in HashiCorp's SDK."""
    common = _ids(checkout / _COMMON_IDS, "*.go")
    for package in (checkout / _SDK).glob("*/*/*/"):
        own = _ids(package, "id_*.go")
        for file in package.glob("method_*.go"):
            call = _CALL.search(file.read_text(encoding="utf-8"))
            if call and (start := (common if call[1] else own).get(call[2])):
                yield start + (call[3] or ""), package.parent.name


def _older_gets(checkout: Path) -> Iterator[tuple[str, str]]:
    for file in (file for sdk in _OLDER_SDKS for file in (checkout / sdk).rglob("*.go")):
        for version, path in _OLDER_CALL.findall(file.read_text(encoding="utf-8")):
            yield path, version


def _ids(folder: Path, files: str) -> dict[str, str]:
    return dict(each for file in folder.glob(files) for each in _ID.findall(file.read_text(encoding="utf-8")))


def _pattern(path: str) -> str:
    return re.sub(r"%s|\{\w+\}", "*", path).lower().rstrip("/")


def _newest(versions: set[str]) -> str:
    return max(versions, key=lambda each: ("preview" not in each, each), default="")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("checkout", type=Path, help="the provider's repository, with its vendor folder")
    checkout = parser.parse_args().checkout
    if not (checkout / _SDK).is_dir():
        parser.error(f"{checkout} has no {_SDK}. Name the top folder of a checkout of the provider.")
    print(table(checkout), end="")
