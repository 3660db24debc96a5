"""Reads a kind's schema from the cluster, and walks it."""

import re
from collections.abc import Iterator

from .api import Api, Json, collection
from .probe import VERSIONS, manifest

# A path's steps are the names of properties, and these two.
ENTRY, MAP_VALUE = "[]", "{}"
Path = tuple[str, ...]


def of_spec(api: Api, kind: str) -> Json:
    group, _, version = VERSIONS[kind].rpartition("/")
    plural = collection(manifest(kind, {})).rpartition("/")[2]
    answer = api.send("GET", f"/apis/apiextensions.k8s.io/v1/customresourcedefinitions/{plural}.{group}")
    if answer.ok:
        served = next(each for each in answer.json()["spec"]["versions"] if each["name"] == version)
        return served["schema"]["openAPIV3Schema"]["properties"]["spec"]
    types = api.get(f"/openapi/v3/{'apis' if group else 'api'}/{VERSIONS[kind]}")["components"]["schemas"]
    return resolved(next(schema for name, schema in types.items() if name.endswith(f".{kind}Spec")), types)


def resolved(schema: Json, types: Json) -> Json:
    if not isinstance(schema, dict):
        return schema
    if reference := schema.get("allOf", [schema])[0].get("$ref"):
        return resolved(types[reference.rpartition("/")[2]], types)
    return {key: resolved(value, types) for key, value in schema.items()}


def children(schema: Json) -> dict[str, Json]:
    if "items" in schema:
        return {ENTRY: schema["items"]}
    if isinstance(schema.get("additionalProperties"), dict):
        return {MAP_VALUE: schema["additionalProperties"]}
    return schema.get("properties", {})


def walk(schema: Json, path: Path = ()) -> Iterator[tuple[Path, Json]]:
    """Parents and shallow fields come first."""
    level = [(path, schema)]
    while level:
        level = [((*above, step), child) for above, parent in level for step, child in children(parent).items()]
        yield from level


def dotted(path: Path) -> str:
    return "".join(step if step in (ENTRY, MAP_VALUE) else f".{step}" for step in path)


def rivals(schema: Json, name: str) -> set[str]:
    """The properties that share a `oneOf` with this one."""
    for holder in [schema, *schema.get("allOf", [])]:
        group = {each for choice in holder.get("oneOf", []) for each in choice.get("required", [])}
        if name in group:
            return group - {name}
    return set()


def rules_out(schema: Json, value: Json) -> bool:
    """The plain limits, which need no request to the API server."""
    if isinstance(value, str):
        fits = schema.get("minLength", 0) <= len(value) <= schema.get("maxLength", len(value))
        return not fits or not re.search(schema.get("pattern", ""), value)
    if isinstance(value, int | float):
        too_wide = schema.get("format") == "int32" and value >= 2**31
        return too_wide or not schema.get("minimum", value) <= value <= schema.get("maximum", value)
    return isinstance(value, list) and len(value) > schema.get("maxItems", len(value))
