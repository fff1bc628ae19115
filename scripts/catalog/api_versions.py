"""Derives the API versions at which each type can be read, from the SDKs that a checkout vendors."""

import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from scripts.catalog.go import package, read
from scripts.catalog.ids import shape
from scripts.catalog.tables import Row

_SDK = "vendor/github.com/hashicorp/go-azure-sdk/resource-manager"
_COMMON_IDS = "vendor/github.com/hashicorp/go-azure-helpers/resourcemanager/commonids"
_OLDER_SDKS = ("vendor/github.com/Azure/azure-sdk-for-go/services", "vendor/github.com/jackofallops/kermit")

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


def api_versions(checkout: Path, types: list[Row]) -> dict[str, Row]:
    """The rows of api_versions.tsv for these rows of types.tsv."""
    versions: dict[str, set[str]] = defaultdict(set)
    for path, version in (*_gets(checkout), *_older_gets(checkout)):
        versions[_pattern(path)].add(version)
    rows = {}
    for known in types:
        if known["kind"] == "arm":
            name = known["type"]
            collection, _, last = _pattern(shape(known["form"])).rpartition("/")
            # A DNS zone's record types share one call, which takes the type as a name.
            untyped = collection.rpartition("/")[0] + "/*"
            is_record = name.endswith("_record") and "dns" in name
            collection = untyped if is_record else collection
            found = versions[f"{collection}/{last}"] | versions[f"{collection}/*"]
            listed = versions[collection] | versions[collection.replace("/default/", "/*/")]
            if found or listed:
                rows[name] = {"type": name, "get": _newest(found), "list": _newest(listed)}
    return rows


def _gets(checkout: Path) -> Iterator[tuple[str, str]]:
    """The path and API version of each GET in HashiCorp's SDK."""
    common = package(checkout, _COMMON_IDS).id_formats
    for folder in (checkout / _SDK).glob("*/*/*/"):
        own = package(checkout, folder.relative_to(checkout)).id_formats
        for file in folder.glob("method_*.go"):
            call = _CALL.search(read(file))
            if call and (start := (common if call[1] else own).get(call[2])):
                yield start + (call[3] or ""), folder.parent.name


def _older_gets(checkout: Path) -> Iterator[tuple[str, str]]:
    for file in (file for sdk in _OLDER_SDKS for file in (checkout / sdk).rglob("*.go")):
        for version, path in _OLDER_CALL.findall(read(file)):
            yield path, version


def _pattern(path: str) -> str:
    return re.sub(r"%s|\{\w+\}", "*", path).lower().rstrip("/")


def _newest(versions: set[str]) -> str:
    return max(versions, key=lambda each: ("preview" not in each, each), default="")
