"""Our record in a resource's private data: the key `trueplan` in the provider's JSON object."""

import json
from typing import Any

import msgspec

from trueplan.model.values import Values

_KEY = "trueplan"
# From the plan of a resource to its apply: the attributes in which values were kept. Never in a state.
_KEPT = "trueplan_kept"
_FORMAT = 1


class _Registration(msgspec.Struct):
    origin: str
    features: list[str] = []


class _Record(msgspec.Struct, omit_defaults=True):
    version: int
    filled: dict[str, str] = {}
    set: list[str] = []
    registration: _Registration | None = None


def read_record(private: bytes) -> Values:
    """Empty if there is none, or none that this release can read."""
    if _KEY.encode() not in private:
        return {}
    try:
        record: Values = msgspec.to_builtins(msgspec.convert((_load(private) or {}).get(_KEY), _Record))
    except msgspec.ValidationError:
        return {}
    return record if record.pop("version") == _FORMAT else {}


def with_record(private: bytes, record: Values) -> bytes:
    """Private data with this record, or without any if it is empty."""
    record = {name: part for name, part in record.items() if part}
    data = _load(private)
    if data is None or (not record and _KEY not in data):
        return private
    data.pop(_KEY, None)
    if record:
        data[_KEY] = {"version": _FORMAT, **record}
    return _dump(data)


def read_kept(private: bytes) -> list[str]:
    kept = (_load(private) or {}).get(_KEPT) if _KEPT.encode() in private else None
    return kept if isinstance(kept, list) else []


def with_kept(private: bytes, attributes: set[str]) -> bytes:
    data = _load(private)
    return private if data is None else _dump({**data, _KEPT: sorted(attributes)})


def _dump(data: dict[str, Any]) -> bytes:
    return json.dumps(data, separators=(",", ":"), sort_keys=True).encode()


def _load(private: bytes) -> dict[str, Any] | None:
    try:
        data = json.loads(private or b"{}")
    except ValueError:
        return None
    return {} if data is None else data if isinstance(data, dict) else None
