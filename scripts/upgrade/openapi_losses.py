"""Finds what a caller who relies on one OpenAPI document would miss in a later one.

Schemas are compared by what they allow, so it is no loss to give one a name or to write a union in another way.
"""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from typing import Any

UPPER_BOUNDS = ("maximum", "maxLength", "maxItems", "maxProperties")
LOWER_BOUNDS = ("minimum", "minLength", "minItems", "minProperties")


def find(old: Any, new: Any, in_prose: Collection[str] = ()) -> Iterator[str]:
    """`in_prose` has the enum values and media types of requests that need only be named in a description."""
    for section, entries in old["components"].items():
        gone = entries.keys() - new["components"].get(section, {}).keys()
        yield from (f"components/{section}/{name} is gone" for name in gone)
    requests = Comparison(old, new, in_prose, is_request=True)
    responses = Comparison(old, new, (), is_request=False)
    for path, methods in old["paths"].items():
        for method, before in methods.items():
            place = f"{method.upper()} {path}"
            after = new["paths"].get(path, {}).get(method)
            if after is None:
                yield f"{place} is gone"
                continue
            yield from operation_losses(before, after, place)
            yield from requests.parameters(before.get("parameters", []), after.get("parameters", []), place)
            yield from requests.body(before.get("requestBody", {}), after.get("requestBody", {}), f"{place} body")
            for status, response in before["responses"].items():
                if status in after["responses"]:
                    yield from responses.body(response, after["responses"][status], f"{place} {status}")
                else:
                    yield f"{place} no longer answers {status}"


def operation_losses(old: Any, new: Any, place: str) -> Iterator[str]:
    # A generated client names its functions by the operation's id, and groups them by its first tag.
    if (old["operationId"], old["tags"][0]) != (new["operationId"], new["tags"][0]):
        yield f"{place} has another id or tag"
    if new["security"]:
        yield from (f"{place} no longer takes {key}" for key in old["security"] if key not in new["security"])
        if not old["security"]:
            yield f"{place} now needs a key"


def resolve(node: Any, document: Any) -> Any:
    """Follows `$ref`. What stands beside the reference is kept, and descriptions are joined."""
    if "$ref" not in node:
        return node
    target = document
    for name in node["$ref"].removeprefix("#/").split("/"):
        target = target[name]
    return merge(resolve(target, document), {name: value for name, value in node.items() if name != "$ref"})


def merge(first: Any, second: Any) -> Any:
    merged = first | second
    merged["description"] = f"{first.get('description', '')} {second.get('description', '')}"
    merged["properties"] = first.get("properties", {}) | second.get("properties", {})
    if "required" in first and "required" in second:
        merged["required"] = first["required"] + second["required"]
    return merged


def alternatives(schema: Any, document: Any) -> list[Any]:
    """The schema as a choice among schemas that have one type each, and no `$ref` or combinator at their top."""
    schema = dict(resolve(schema, document))
    for part in schema.pop("allOf", []):
        (whole,) = alternatives(part, document)
        schema = merge(whole, schema)
    choices = schema.pop("anyOf", []) + schema.pop("oneOf", [])
    if choices:
        return [merge(schema, each) for choice in choices for each in alternatives(choice, document)]
    types = schema.get("type", "any")
    types = types if isinstance(types, list) else [types]
    # Null is null, whatever limits stand beside it for the other types.
    return [{"type": "null"} if name == "null" else schema | {"type": name} for name in types]


@dataclass
class Comparison:
    """A request may come to allow more and demand less. An answer may gain fields and words, but no other type."""

    old_document: Any
    new_document: Any
    in_prose: Collection[str]
    is_request: bool

    def is_described(self, spelling: str, node: Any) -> bool:
        return spelling in self.in_prose and f"`{spelling}`" in node.get("description", "")

    def parameters(self, old: list[Any], new: list[Any], place: str) -> Iterator[str]:
        def as_object(parameters: list[Any], document: Any) -> Any:
            resolved = (resolve(parameter, document) for parameter in parameters)
            named = {f"{parameter['name']} (in {parameter['in']})": parameter for parameter in resolved}
            return {
                "properties": {name: parameter["schema"] for name, parameter in named.items()},
                "required": [name for name, parameter in named.items() if parameter.get("required")],
            }

        yield from self.members(as_object(old, self.old_document), as_object(new, self.new_document), f"{place} ")

    def body(self, old: Any, new: Any, place: str) -> Iterator[str]:
        old = resolve(old, self.old_document)
        new = resolve(new, self.new_document)
        if new.get("required") and not old.get("required"):
            yield f"{place} is now required"
        for media_type, content in old.get("content", {}).items():
            if media_type not in new.get("content", {}):
                if not self.is_described(media_type, new):
                    yield f"{place} is no longer {media_type}"
            elif "schema" in content:
                yield from self.schema(content["schema"], new["content"][media_type].get("schema", {}), place)

    def schema(self, old: Any, new: Any, place: str) -> Iterator[str]:
        old_choices = alternatives(old, self.old_document)
        new_choices = alternatives(new, self.new_document)
        for before in old_choices:
            candidates = [
                list(self.choice(before, each, place)) for each in new_choices if each["type"] == before["type"]
            ]
            yield from min(candidates, key=len, default=[f"{place} can no longer be {before['type']}"])
        if not self.is_request:
            added = {each["type"] for each in new_choices} - {each["type"] for each in old_choices}
            yield from (f"{place} can now be {name}" for name in added)

    def choice(self, old: Any, new: Any, place: str) -> Iterator[str]:
        """Compares two schemas of the same single type."""
        for keyword in ("format", "pattern", "default", "const"):
            if old.get(keyword) != new.get(keyword):
                yield f"{place} has another {keyword}"
        if "enum" in new:
            gone = [value for value in old.get("enum", []) if value is not None and value not in new["enum"]]
            yield from (f"{place} can no longer be {value!r}" for value in gone if not self.is_described(value, new))
        if self.is_request:
            yield from tighter_limits(old, new, place)
        if old["type"] == "array" and "items" in old:
            yield from self.schema(old["items"], new.get("items", {}), f"{place}/*")
        if old["type"] == "object":
            yield from self.members(old, new, place)

    def members(self, old: Any, new: Any, place: str) -> Iterator[str]:
        for name, schema in old.get("properties", {}).items():
            if name in new.get("properties", {}):
                yield from self.schema(schema, new["properties"][name], f"{place}/{name}")
            else:
                yield f"{place}/{name} is gone"

        was_required = set(old.get("required", []))
        is_required = set(new.get("required", []))
        if self.is_request:
            yield from (f"{place}/{name} is now required" for name in is_required - was_required)
        else:
            yield from (f"{place}/{name} may now be absent" for name in was_required - is_required)

        old_others = old.get("additionalProperties", True)
        new_others = new.get("additionalProperties", True)
        if isinstance(old_others, dict) and isinstance(new_others, dict):
            yield from self.schema(old_others, new_others, f"{place}/*")
        elif self.is_request and old_others is not False and new_others is not True:
            yield f"{place} no longer takes all the members that it did"


def tighter_limits(old: Any, new: Any, place: str) -> Iterator[str]:
    if "enum" in new and "enum" not in old:
        yield f"{place} now takes only certain values"
    for bound in UPPER_BOUNDS:
        if bound in new and (bound not in old or new[bound] < old[bound]):
            yield f"{place} has a lower {bound}"
    for bound in LOWER_BOUNDS:
        if bound in new and (bound not in old or new[bound] > old[bound]):
            yield f"{place} has a higher {bound}"
