"""Reads `.trueplan.toml` and the environment into Settings."""

import codecs
import os
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeVar, get_args

from trueplan.errors import UserError
from trueplan.settings import RULE_NAMES, Keep, Level, Settings, Waiver

FILE_NAME = ".trueplan.toml"
FORMAT_VERSION = 1

_T = TypeVar("_T")
_KINDS = {str: "a string", bool: "true or false", int: "a number", list: "a list", dict: "a table"}
_SWITCHES = {"1": True, "true": True, "yes": True, "on": True}
_SWITCHES |= {"0": False, "false": False, "no": False, "off": False}


def find_settings_file(start: Path) -> Path | None:
    start = start.resolve()
    return next((path for each in (start, *start.parents) if (path := each / FILE_NAME).exists()), None)


def load_settings(start: Path) -> Settings:
    """The nearest settings file at or above a folder, overridden by the environment."""
    path = find_settings_file(start)
    settings = _File(path).read() if path else Settings()
    levels = dict(settings.levels)
    for name in os.environ.get("TRUEPLAN_DISABLE", "").replace(",", " ").split():
        if name != "all" and name not in RULE_NAMES:
            raise UserError(f"TRUEPLAN_DISABLE names the unknown rule {name!r}.", suggest(name, RULE_NAMES))
        levels |= dict.fromkeys(RULE_NAMES if name == "all" else [name], "off")
    report_only = os.environ.get("TRUEPLAN_REPORT_ONLY", "").strip().lower()
    if report_only and report_only not in _SWITCHES:
        raise UserError(f"TRUEPLAN_REPORT_ONLY is {report_only!r}.", "Set it to 1 or 0.")
    return replace(settings, levels=levels, report_only=_SWITCHES.get(report_only, settings.report_only))


def suggest(given: str, valid: Iterable[str]) -> str:
    import difflib

    names = list(valid)
    nearest = difflib.get_close_matches(given.lower(), names, n=1, cutoff=0)[0]
    return f"Did you mean {nearest!r}? Valid: {', '.join(names)}."


class _File:
    def __init__(self, path: Path) -> None:
        self._path = path

    def read(self) -> Settings:
        top = self._parse()
        version = self._typed(top.get("version", FORMAT_VERSION), int, "version")
        if version != FORMAT_VERSION:
            raise self._error(
                f"it has format version {version}",
                f"This trueplan reads version {FORMAT_VERSION}; upgrade it.",
            )
        self._known(top, ("version", "report_only", "rules", "waiver", "keep"), "setting")
        levels = self._typed(top.get("rules", {}), dict, "rules")
        self._known(levels, RULE_NAMES, "rule")
        for rule, level in levels.items():
            self._known([self._typed(level, str, f"rules.{rule}")], get_args(Level), f"severity of {rule}")
        return Settings(
            levels=levels,
            waivers=tuple(map(self._waiver, self._tables(top, "waiver"))),
            keep=tuple(map(self._keep, self._tables(top, "keep"))),
            report_only=self._typed(top.get("report_only", False), bool, "report_only"),
        )

    def _parse(self) -> dict[str, Any]:
        import tomllib

        try:
            data = self._path.read_bytes()
            is_utf16 = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
            return tomllib.loads(data.decode("utf-16" if is_utf16 else "utf-8-sig"))
        except OSError as error:
            raise self._error(f"it cannot be read ({error.strerror})", "Make it a readable file.") from error
        except UnicodeDecodeError as error:
            raise self._error("it is not UTF-8 text", "Save it as UTF-8.") from error
        except (tomllib.TOMLDecodeError, RecursionError) as error:
            raise self._error(f"it is not valid TOML: {error}", "Correct that line.") from error

    def _waiver(self, table: dict[str, Any]) -> Waiver:
        fields = ("rule", "address", "reason")
        self._known(table, fields, "key in [[waiver]]")
        waiver = Waiver(*(self._text(table, "waiver", name) for name in fields))
        self._known([waiver.rule], RULE_NAMES, "rule in [[waiver]]")
        return waiver

    def _keep(self, table: dict[str, Any]) -> Keep:
        self._known(table, ("attribute", "keys", "type"), "key in [[keep]]")
        keys = self._typed(table.get("keys", []), list, "keep.keys")
        if "keys" in table and not keys:
            raise self._error("keep.keys is empty", "List some keys, or leave it out to keep them all.")
        return Keep(
            attribute=self._text(table, "keep", "attribute"),
            keys=tuple(self._typed(key, str, "each of keep.keys") for key in keys),
            type=self._typed(table.get("type", "*"), str, "keep.type"),
        )

    def _tables(self, top: dict[str, Any], name: str) -> list[dict[str, Any]]:
        tables = top.get(name, [])
        if not isinstance(tables, list) or not all(isinstance(each, dict) for each in tables):
            raise self._error(f"{name} must be a list of tables", f"Start each with [[{name}]].")
        return tables

    def _text(self, table: dict[str, Any], section: str, name: str) -> str:
        text = self._typed(table.get(name, ""), str, f"{section}.{name}").strip()
        if not text:
            raise self._error(f"a [[{section}]] has no {name}", f'Add {name} = "..." to it.')
        return text

    def _typed(self, value: object, kind: type[_T], name: str) -> _T:
        if type(value) is not kind:
            found = _KINDS.get(type(value), "something else")
            remedy = f"Make it {_KINDS[kind]}."
            if name.startswith("rules."):
                remedy = 'Make it "off", "warning" or "error".'
            raise self._error(f"{name} must be {_KINDS[kind]}, not {found}", remedy)
        return value

    def _known(self, names: Iterable[str], valid: tuple[str, ...], what: str) -> None:
        for name in names:
            if name not in valid:
                raise self._error(f"{name!r} is not a known {what}", suggest(name, valid))

    def _error(self, problem: str, remedy: str) -> UserError:
        return UserError(f"{self._path}: {problem}.", remedy)
