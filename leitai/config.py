"""YAML configurations: inheritance, `--set`, and validation with useful messages."""

import dataclasses
import itertools
import typing
from collections.abc import Iterator
from pathlib import Path
from typing import Any, TypeVar

import pydantic
import yaml

from leitai.errors import UserError, nearest
from leitai.files import read_lines, write_text
from leitai.tree import ROOT

Settings = dict[str, Any]
MOST_YAML_BYTES, MOST_YAML_VALUES = 10**6, 200_000
UNKNOWN_KEY_ERRORS = ("extra_forbidden", "unexpected_keyword_argument")


class Section(pydantic.BaseModel):
    model_config = pydantic.ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


SectionType = TypeVar("SectionType", bound=Section)


class _Loader(yaml.SafeLoader):
    def construct_document(self, node: yaml.Node) -> Any:
        """A few lines of aliases can stand for billions of values."""
        pending, count = [node], 0
        while pending:
            if (count := count + 1) + len(pending) > MOST_YAML_VALUES:
                raise yaml.YAMLError(f"it holds more than {MOST_YAML_VALUES:,} values")
            if isinstance(last := pending.pop(), yaml.CollectionNode):
                pending += itertools.chain(*last.value) if isinstance(last, yaml.MappingNode) else last.value
        return super().construct_document(node)

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        seen = set()
        for key, _ in node.value:
            if str(key.value) in seen:
                raise yaml.MarkedYAMLError(problem=f"the key '{key.value}' is there twice", problem_mark=key.start_mark)
            seen.add(str(key.value))
        return super().construct_mapping(node, deep)


def read_yaml(path: Path, _parents: tuple[Path, ...] = ()) -> Settings:
    """The file's settings, laid over those of the file that its `base` key names, from its folder or from leitai's."""
    if path.resolve() in _parents:
        raise UserError(f"{path} is its own base")
    try:
        settings = yaml.load("\n".join(read_lines(path, most_bytes=MOST_YAML_BYTES)), _Loader)
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        raise UserError(f"{path} line {line}: {error.problem}. Write 'key: value', indented with spaces.") from None
    except (yaml.YAMLError, RecursionError) as error:
        raise UserError(f"{path} cannot be read as YAML: {error}") from None
    if not isinstance(settings, dict):
        raise UserError(f"{path} holds no settings. Write 'key: value' lines, with a space after the colon.")
    if base := settings.pop("base", None):
        places = [folder / str(base) for folder in (path.parent, ROOT)]
        if not (found := next(filter(Path.is_file, places), None)):
            raise UserError(f"{path}: its base {places[0]} does not exist. Ours are like egs/<recipe>/conf/small.yaml.")
        return merged(read_yaml(found, (*_parents, path.resolve())), settings)
    return settings


def write_yaml(path: Path, settings: Settings) -> None:
    write_text(path, yaml.safe_dump(settings, sort_keys=False, allow_unicode=True))


def merged(base: Settings, changes: Settings) -> Settings:
    """A section that changes its `name` is another kind of thing, and inherits nothing."""
    result = dict(base)
    for key, value in changes.items():
        old = result.get(key)
        both_sections = isinstance(old, dict) and isinstance(value, dict)
        same_kind = both_sections and value.get("name", base[key].get("name")) == base[key].get("name")
        result[key] = merged(base[key], value) if same_kind else value
    return result


def with_assignment(settings: Settings, assignment: str) -> Settings:
    """Apply `train.epochs=5`. The value is read as YAML."""
    key, equals, text = assignment.partition("=")
    if not equals:
        raise UserError(f"--set {assignment}: expected KEY=VALUE, such as train.epochs=5")
    try:
        value = yaml.safe_load(text)
    except yaml.YAMLError:
        raise UserError(f"--set {assignment}: the value is not YAML. A list is written [1, 2].") from None
    for part in reversed(key.strip().split(".")):
        value = {part: value}
    return merged(settings, value)


def validated(schema: type[SectionType], settings: Settings, source: object, prefix: str = "") -> SectionType:
    try:
        return schema.model_validate(settings)
    except pydantic.ValidationError as error:
        # A misspelt key also shows as a missing one, and is the better clue.
        first = min(error.errors(), key=lambda found: found["type"] not in UNKNOWN_KEY_ERRORS)
    path = [str(part) for part in first["loc"]]
    key = prefix + ".".join(path)
    if first["type"] in UNKNOWN_KEY_ERRORS:
        raise UserError(f"{source}: unknown key '{key}'. {nearest(key, (prefix + k for k in _keys(schema)))}")
    found = "" if isinstance(first["input"], dict) else f", not {first['input']!r}"
    raise UserError(f"{source}: {key.rstrip('.') or 'settings'}: {first['msg'].removeprefix('Value error, ')}{found}")


def by_name(schemas: dict[str, type[Section]]) -> pydantic.BeforeValidator:
    """A section is checked against the schema that it names, or else the first, so messages speak of that one alone."""

    def chosen(settings: Any) -> Any:
        if isinstance(settings, Section):
            return settings
        name = str(settings.get("name", next(iter(schemas))) if isinstance(settings, dict) else settings)
        if name not in schemas:
            raise ValueError(f"the name '{name}' is not one of {', '.join(schemas)}. {nearest(name, schemas)}")
        if not isinstance(settings, dict):
            raise ValueError(f"write it as {{name: {name}}}")
        return schemas[name].model_validate(settings)

    return pydantic.BeforeValidator(chosen)


def differences(old: Any, new: Any, key: str = "") -> Iterator[str]:
    if isinstance(old, dict) and isinstance(new, dict):
        for name in {**old, **new}:
            yield from differences(old.get(name), new.get(name), f"{key}.{name}" if key else name)
    elif old != new:
        yield f"{key} was {old} and is {new}"


def _keys(schema: Any) -> Iterator[str]:
    """Every dotted key that the schema accepts."""
    fields: dict[str, Any]
    if isinstance(schema, type) and issubclass(schema, Section):
        fields = {name: field.annotation for name, field in schema.model_fields.items()}
    elif dataclasses.is_dataclass(schema):
        fields = {field.name: field.type for field in dataclasses.fields(schema)}
    else:
        return
    for name, annotation in fields.items():
        yield name
        for option in typing.get_args(annotation) or (annotation,):
            yield from (f"{name}.{key}" for key in _keys(option))
