"""Converting between parsed JSON and typed records, keeping unknown fields."""

from __future__ import annotations

import hashlib
import re
from difflib import get_close_matches
from functools import cache
from typing import Any, TypeVar, get_args

import msgspec

from pytest_bakeoff.errors import InputError, suggest
from pytest_bakeoff.formats.reading import Place, require_known_format

UNKNOWN_KEY = "$unknown"

Struct = TypeVar("Struct", bound=msgspec.Struct)


class Record(msgspec.Struct, kw_only=True):
    """An object in a tasks or results file. Unknown fields survive a rewrite."""

    unknown: dict[str, Any] = msgspec.field(default_factory=dict, name=UNKNOWN_KEY)


class FieldError(InputError):
    """A field of a record is unknown, missing or invalid. ``key`` is its innermost name."""

    def __init__(self, place: Place, key: str | None, problem: str) -> None:
        super().__init__(f"{place}: {problem}")
        self.key = key
        self.problem = problem


def convert(value: Any, kind: type[Struct], place: Place) -> Struct:
    """Check a parsed value against its type; the error names the place and the field."""
    if not isinstance(value, dict):
        raise place.error(f"expected an object in {{ and }}, found {_shorten(value)}. Remove it.")
    require_known_format(value, place)
    try:
        record = msgspec.convert(value, kind, strict=False)
    except msgspec.ValidationError as error:
        raise _field_error(str(error), value, kind, place) from None
    if isinstance(record, Record):
        _keep_unknown(record, value)
    return record


def to_json(record: Record) -> str:
    """Return the record as one line of JSON, without a newline."""
    text = msgspec.json.encode(to_dict(record)).decode()
    # Some readers take these three for line ends.
    return text.replace("\x85", r"\u0085").replace("\u2028", r"\u2028").replace("\u2029", r"\u2029")


def to_dict(record: Record) -> dict[str, Any]:
    return {"format": 1, **_merge_unknown(msgspec.to_builtins(record))}


def digest(*parts: object) -> str:
    """Return a short, stable hash of JSON-like content."""
    encoded = msgspec.json.encode(parts, order="sorted", enc_hook=str)
    return hashlib.sha256(encoded).hexdigest()[:16]


@cache
def _known_keys(kind: type[msgspec.Struct]) -> frozenset[str]:
    return frozenset(kind.__struct_encode_fields__) - {UNKNOWN_KEY} | {"format"}


@cache
def _fields_with_records(kind: type[msgspec.Struct]) -> list[str]:
    def has_record(hint: Any) -> bool:
        if arguments := get_args(hint):
            return any(map(has_record, arguments))
        return isinstance(hint, type) and issubclass(hint, Record)

    return [field.name for field in msgspec.structs.fields(kind) if has_record(field.type)]


def _keep_unknown(record: Record, raw: dict[str, Any]) -> None:
    known = _known_keys(type(record))
    if not known.issuperset(raw):
        record.unknown.update((key, value) for key, value in raw.items() if key not in known)
    for key in _fields_with_records(type(record)):
        child = getattr(record, key)
        if isinstance(child, Record):
            _keep_unknown(child, raw.get(key, {}))
        elif isinstance(child, list):
            for item, written in zip(child, raw.get(key, []), strict=True):
                _keep_unknown(item, written)


def _merge_unknown(fields: dict[str, Any]) -> dict[str, Any]:
    unknown: dict[str, Any] = fields.pop(UNKNOWN_KEY, {})
    for key, value in fields.items():
        if type(value) is dict:
            fields[key] = _merge_unknown(value)
        elif type(value) is list and value and type(value[0]) is dict:
            fields[key] = [_merge_unknown(item) for item in value]
    return fields | unknown


def _field_error(
    message: str, value: dict[str, Any], kind: type[msgspec.Struct], place: Place
) -> FieldError:
    """Turn a message from msgspec into an error that names the field and a remedy."""
    problem, _, path = message.partition(" - at `$")
    path = path.removesuffix("`")
    keys = re.findall(r"\.(\w+)", path)
    found: Any = value
    expected: Any = msgspec.inspect.type_info(kind)
    for key, index in re.findall(r"\.(\w+)|\[(\d+)\]", path):
        if index:
            found = found[int(index)] if isinstance(found, list) else found
            expected = _unwrap_type(getattr(expected, "item_type", None))
            continue
        found = found.get(key) if isinstance(found, dict) else found
        expected = next(
            (_unwrap_type(f.type) for f in _fields(expected) if f.encode_name == key), None
        )
    inside = f" in {'.'.join(keys)!r}" if keys else ""
    if name := re.match(r"Object contains unknown field `(.*)`", problem, re.DOTALL):
        known = [field.encode_name for field in _fields(expected)]
        return FieldError(
            place, name[1], f"unknown key {name[1]!r}{inside}. {suggest(name[1], known)}"
        )
    if name := re.match(r"Object missing required field `(.*)`", problem):
        others = found.keys() - {field.encode_name for field in _fields(expected)}
        misspelt = get_close_matches(name[1], others, n=1, cutoff=0.75)
        remedy = f"Is {misspelt[0]!r} a misspelling of it?" if misspelt else "Add it."
        return FieldError(place, name[1], f"the field {name[1]!r} is missing{inside}. {remedy}")
    if not keys:
        return FieldError(place, None, problem)
    return FieldError(
        place, keys[-1], _describe_bad_value(problem, path, keys[-1], found, expected)
    )


def _describe_bad_value(problem: str, path: str, key: str, found: Any, expected: Any) -> str:
    if isinstance(expected, msgspec.inspect.LiteralType):
        choices = map(str, expected.values)
        return f"{key!r} cannot be {_shorten(found)}. {suggest(str(found), choices)}"
    if isinstance(expected, msgspec.inspect.StrType):
        if isinstance(found, str) and not found.strip():
            return f"{path[1:]!r} is empty. Fill it in."
        if isinstance(found, int | float):
            return f"{path[1:]!r} must be text. Put it in quotes."
    problem = problem.partition(", got")[0].replace("`", "")
    if key == "env":  # Its values may be keys, so none is quoted.
        return f"'env' has a value of the wrong type. {problem}: correct the value."
    return f"{path[1:]!r} is {_shorten(found)}. {problem}: correct the value."


def _fields(info: Any) -> tuple[msgspec.inspect.Field, ...]:
    return info.fields if isinstance(info, msgspec.inspect.StructType) else ()


def _unwrap_type(info: Any) -> Any:
    """Return a type without its description and without its ``| None``."""
    if isinstance(info, msgspec.inspect.Metadata):
        return _unwrap_type(info.type)
    return _unwrap_type(info.types[0]) if isinstance(info, msgspec.inspect.UnionType) else info


def _shorten(value: object) -> str:
    text = "null" if value is None else repr(value)
    return text if len(text) <= 60 else text[:57] + "..."
