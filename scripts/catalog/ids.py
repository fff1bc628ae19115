"""Derives a resource's form of ID, its kind, and the attributes that spell it, from its create function."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from scripts.catalog.go import Function, arguments, package, read
from scripts.catalog.resources import Resource, callees

_IN_GROUP = "/subscriptions/{subscription}/resourceGroups/{resourceGroup}/providers"
_IMPORT_COMMAND = re.compile(r'terraform import \S+ +"?([^"\n]+)')
_MAKES_ID = re.compile(r"(\w+)\.(New|Parse)?(\w+?)I[dD](?:Insensitively)?\(")
_ATTRIBUTE = re.compile(r'\.Get(?:Ok)?\("(\w+)"\)')
_MOST_STEPS = 4


class Source(NamedTuple):
    """Where one name of an ID comes from."""

    attribute: str = ""
    parent: str = ""  # An attribute that holds another ID, of which the name is a part.
    constant: str = ""
    is_from_sdk: bool = False


def describe_id(resource: Resource, checkout: Path) -> dict[str, str]:
    """The columns `kind` and `form` of types.tsv, and `parent` and `names` of requests.tsv.

    The import example of the type's page says which of the IDs in the code is its own.
    """
    example = _import_example(resource.name, checkout)
    if url := re.match(r"https://[^./]+\.([^/]+)", example):
        return {
            "kind": "data_plane",
            "form": f"https://{{account}}.{url[1]}/{{path}}",
            "parent": "?",
            "names": "",
        }
    made = list(_ids_made(resource.create)) if resource.create else []
    own = [each for each in made if not example or _fits(each[0], example.partition("|")[0])]
    # An entry of its parent's body may have no type of ID, so only the parent's is built.
    parents = [each for each in made if _fits(each[0], example, rest="/[^/]+/[^/]+")]
    if not own and not parents:
        return {"kind": _kind(example), "form": _short(_generalised(example)), "parent": "?", "names": ""}
    # A scope fits any example, so the longest format is the likeliest. A parsed ID may be a neighbour's.
    template, sources = max(own or parents, key=lambda each: (len(each[0]), len(set(each[1])) > 1))
    form, chosen = _form(template, sources)
    if not own or "|" in example:
        form = _generalised(example)
    names = (
        "" if form.startswith("{scope}") else " ".join(each.attribute or "-" for each in chosen).rstrip("- ")
    )
    links = [each.parent or each.attribute for each in sources[:1] if form.startswith("{scope}")]
    links += reversed([each.parent for each in sources])
    kind = _kind(form)
    if kind == "arm" and not own:
        kind = "synthetic"
    elif kind == "arm" and sources[-1].parent:
        kind = "same_id_as_owner"
    parent = next(filter(None, links), "" if names else "?")
    if not form.startswith(("/subscriptions/", "{scope}")):
        parent, names = "?", ""
    return {"kind": kind, "form": _short(form), "parent": parent, "names": names}


def shape(form: str) -> str:
    """A form without what only helps a reader: the names of its placeholders, and a URL's path."""
    return re.sub(r"\{\w+\}", "*", re.sub(r"^(https://[^/]+).*", r"\1", form.replace("~", _IN_GROUP)))


def _fits(template: str, example: str, rest: str = "") -> bool:
    pattern = re.sub(r"^/?%s", "\0", template).replace("%s", "[^/]+").replace("\0", ".*")
    return re.fullmatch(pattern + rest, example.rstrip("/"), re.IGNORECASE) is not None


def _ids_made(function: Function, depth: int = 0) -> Iterator[tuple[str, list[Source]]]:
    """The format of each ID that a function builds or parses, with the source of each name in it."""
    for call in _MAKES_ID.finditer(function.body):
        if made := _id_in(function, function.body[call.start() :]):
            yield made
    for callee in callees(function, function.body) if depth < 2 else ():
        yield from _ids_made(callee, depth + 1)


def _id_in(function: Function, expression: str) -> tuple[str, list[Source]] | None:
    call = _MAKES_ID.match(expression)
    home = function.file.imported(call[1]) if call else None
    if call is None or home is None or (template := home.id_formats.get(f"{call[3]}Id")) is None:
        return None
    sources = [_source(function, each) for each in arguments(expression, call.end())]
    if call[2] != "New" and sources:
        sources = [Source(parent=sources[0].attribute or sources[0].parent)] * template.count("%s")
    return (template, sources) if len(sources) == template.count("%s") else None


def _assigned(function: Function, variable: str) -> list[str]:
    """The code that follows each assignment to a variable."""
    pattern = rf"(?<![\w.]){re.escape(variable)}(?:, \w+)? :?= [&*]?"
    return [function.body[each.end() :] for each in re.finditer(pattern, function.body)]


def _source(function: Function, expression: str, steps: int = 0) -> Source:
    line = expression.partition("\n")[0].partition("; ")[0]
    line = re.sub(r"^(?:string|pointer\.From|\w+\.\w+Name)\((.*)\)$", r"\1", line).lstrip("*&")
    if literal := re.fullmatch(r'"([^"]*)"', line):
        return Source(constant=literal[1])
    if steps > _MOST_STEPS:
        return Source()
    if (call := _MAKES_ID.match(line)) and function.file.imported(call[1]):
        inner = [_source(function, each, steps + 1) for each in arguments(expression, call.end())]
        given = [each.parent or ("" if call[2] == "New" else each.attribute) for each in inner]
        return Source(parent=next(filter(None, given), ""))
    if ".Id()" in line:
        return Source()
    if attribute := _ATTRIBUTE.search(line):
        return Source(attribute=attribute[1])
    if not (reference := re.fullmatch(r"(\w+)(?:\.(\w+))?(?:\.\(string\)|\(\)|\.ValueString\(\))?", line)):
        return Source()
    variable, member = reference.groups()
    home = function.file.imported(variable) if member else function.file.package
    assigned = _assigned(function, variable)
    if home and not assigned:
        return Source(constant=home.constants.get(member or variable, ""), is_from_sdk=bool(member))
    found = [each for code in assigned if any(each := _source(function, code, steps + 1))]
    if member and not any(each.parent for each in found) and not any(map(_MAKES_ID.match, assigned)):
        return Source(attribute=_attribute_of_field(function, member))
    return next((each for each in found if each.parent or not member), Source())


def _attribute_of_field(function: Function, field: str) -> str:
    """A typed resource decodes its configuration into a struct, whose tags name the attributes."""
    tag = re.compile(rf'^\t{field} +\S+ +`tf(?:schema|sdk):"(\w+)', re.MULTILINE)
    own = function.file.package
    models = package(own.checkout, own.folder / "models")
    files = (function.file, *own.files, *models.files)
    attribute = next((found[1] for file in files if (found := tag.search(file.text))), "")
    return "" if attribute == "id" else attribute


def _form(template: str, sources: list[Source]) -> tuple[str, list[Source]]:
    """A form, and the sources of its placeholders after the subscription."""
    segments: list[str] = []
    chosen, remaining = [], iter(sources)
    for segment in template.removeprefix("/").split("/"):
        source = next(remaining) if "%s" in segment else Source(constant=segment)
        # An SDK's constant can give a kind, such as that of a DNS record. As a name it is one of several.
        is_name = bool(segments) and (len(segments) - (segments[0] == "{scope}")) % 2 == 1
        if source.constant and (not (is_name and source.is_from_sdk)):
            segments.append(segment.replace("%s", source.constant))
        elif not segments:
            segments.append("{scope}")
        else:
            chosen += [source] if segments != ["subscriptions"] else []
            segments.append(segment.replace("%s", _placeholder(segments[-1])))
    form = "/".join(segments)
    return form if form.startswith("{scope}") else f"/{form}", chosen


def _import_example(resource_type: str, checkout: Path) -> str:
    page = checkout / f"website/docs/r/{resource_type.removeprefix('azurerm_')}.html.markdown"
    found = _IMPORT_COMMAND.search(read(page)) if page.exists() else None
    return found[1].strip(" '") if found else ""


def _generalised(example: str) -> str:
    """An ID with placeholders for its names."""

    def generalised(pair: re.Match[str]) -> str:
        kind, name = pair.groups()
        return pair[0] if kind == "providers" or name == "default" else f"/{kind}/{_placeholder(kind)}"

    return re.sub(r"/([^/|]+)/([^/|]+)", generalised, example)


def _placeholder(collection: str) -> str:
    singular = re.sub(r"(?<=ss)es$|(?<!s)s$", "", re.sub(r"ies$", "y", re.sub(r"\W", "", collection)))
    return f"{{{singular[:1].lower()}{singular[1:]}}}"


def _kind(form: str) -> str:
    if "|" in form or ";/" in form:
        return "composite"
    if form.startswith("{scope}"):
        return "scoped"
    return "extension" if form.count("/providers/") > 1 else "arm"


def _short(form: str) -> str:
    return form.replace(_IN_GROUP, "~")
