"""One probe for each field of each schema and each awkward value."""

import copy
import json
import re
from collections import Counter
from collections.abc import Iterator

from . import schema, values
from .api import Api, Json
from .bases import PLAIN, SIBLINGS, Base, bases
from .options import Options
from .probe import Probe, manifest
from .schema import ENTRY, MAP_VALUE, Path, dotted

ABSENT = object()

TEXT_VALUES = [
    (r"\.regex$|uriRegexRewrite\.match$|\(regex\)", values.REGEXES),
    (r"\.(add|set)(\{\}|\[\]\.value)$", values.HEADER_VALUES),
    (r"\.remove\[\]$|(headers|add|set)\[\]\.name$|HeaderName$", values.HEADER_NAMES),
    (r"\.uri(\.exact|\.prefix)?$|[rR]ewrite$|\.path(\.value)?$|\.replace\w+$", values.PATHS),
    (r"[hH]ost(name)?(s\[\])?$|backendRefs?(\[\])?\.name$|externalName$", values.HOSTS),
    (r"Subnet|[aA]ddress|Blocks|IPs?(\[\])?$", values.ADDRESSES),
]
DURATION = r"(?i)(timeout|interval|duration|\.ttl|backoff|timeouts\.\w+)$"
# These decide which host or port an object takes.
SHARED = r"^\.(hosts?|hostnames|tls\[\]\.(hosts|secretName))\b|sniHosts|^\.rules\[\]\.host$|^\.ports\[\]\.port$"
# With sidecars, these configure only the tenant's own proxies, so their fields share out the values too.
PRIVATE_KINDS = ("AuthorizationPolicy", "ServiceEntry", "ReferenceGrant")


def by_suffix(table: dict[str, Json], path: Path) -> Json:
    name = dotted(path)
    keys = [key for key in table if name.endswith(key)]
    return table[max(keys, key=len)] if keys else None


def is_duration(path: Path, node: Json) -> bool:
    return node.get("type") == "string" and bool("duration(" in json.dumps(node) or re.search(DURATION, dotted(path)))


def plain(path: Path, node: Json) -> Json:
    """The least valid value."""
    kind = node.get("type")
    if kind == "object":
        required = [name for name in node.get("required", []) if name != "type"]
        return {name: plain((*path, name), node["properties"][name]) for name in required}
    if kind == "array":
        return [plain((*path, ENTRY), node["items"])]
    if "enum" in node:
        return node["enum"][0]
    if is_duration(path, node):
        return "3s"
    default = {"boolean": True, "integer": 80, "number": 50}.get(kind, "a")
    return by_suffix(PLAIN, path) or default


def locate(spec: Json, root: Json, path: Path) -> tuple[Json, Json]:
    """Builds what leads to a field, and returns its parent and its key there."""
    parent, node = spec, root
    for depth, step in enumerate(path, 1):
        key: Json = step
        if step in (ENTRY, MAP_VALUE):
            key = 0 if step == ENTRY else next(iter(parent), "a")
        for rival in schema.rivals(node, step):
            parent.pop(rival, None)
        for name, sibling in (by_suffix(SIBLINGS, path[:depth]) or {}).items():
            if sibling is None:
                parent.pop(name, None)
            elif name in schema.children(node):
                parent.setdefault(name, copy.deepcopy(sibling))
        node = schema.children(node)[step]
        if step != ENTRY and key not in parent:
            parent[key] = plain(path[:depth], node)
        if depth < len(path):
            parent = parent[key]
    return parent, key


def shapes(path: Path, node: Json, current: Json, which: str) -> Iterator[tuple[str, Json]]:
    """What can be wrong with a list, a map or an object, apart from its values."""
    yield "empty", type(current)()
    if isinstance(current, list):
        yield "repeated", current * (2 if which == "first" else 3)
        if isinstance(current[0], str) and not re.search(SHARED, dotted(path)):
            yield from ((f"{n} entries", [f"a{i}" for i in range(n)]) for n in values.choose(values.LENGTHS, which))
    elif entry := schema.children(node).get(MAP_VALUE):
        value = next(iter(current.values()), plain((*path, MAP_VALUE), entry))
        keys = values.choose(values.TEXT, which)
        if re.search(r"[hH]eaders", dotted(path)):
            keys = keys + values.choose(values.HEADER_NAMES, which)
        yield from ((f"key {values.label(key)}", {key: value}) for key in keys)
        yield from ((f"{n} entries", {f"a{i}": value for i in range(n)}) for n in values.choose(values.LENGTHS, which))


def scalars(name: str, path: Path, node: Json, which: str) -> list[Json]:
    kind = node.get("type")
    if kind == "boolean":
        return [False]
    if "enum" in node:
        return node["enum"]
    if is_duration(path, node):
        tables = [values.DURATIONS]
    elif kind == "string":
        tables = [values.TEXT, *(table for pattern, table in TEXT_VALUES if re.search(pattern, name))]
    elif kind == "number":
        tables = [values.NUMBERS]
    else:
        tables = [values.INTEGERS, values.PORTS] if re.search(r"(?i)port|number", path[-1]) else [values.INTEGERS]
    found = [value for table in tables for value in values.choose(table, which)]
    if "maxLength" in node:
        found.append(("c" if which == "first" else "d") * node["maxLength"])
    return found


def probe(options: Options, base: Base, root: Json, path: Path, value_name: str, value: Json) -> Probe:
    spec = json.loads(json.dumps(base.spec))
    parent, key = locate(spec, root, path)
    if value is ABSENT:
        del parent[key]
    else:
        parent[key] = value
    if path[:4] == ("rules", ENTRY, "filters", ENTRY) and "requestRedirect" in path:
        del spec["rules"][0]["backendRefs"]
    text = json.dumps(spec)
    for flag in ("domain", "tenant", "egress_host"):
        text = text.replace(f"{{{flag}}}", getattr(options, flag))
    exclusive = base.exclusive or (base.kind != "ServiceEntry" and bool(re.search(SHARED, dotted(path))))
    return Probe(base.name + dotted(path), value_name, [manifest(base.kind, json.loads(text))], exclusive)


def probes(api: Api, options: Options) -> Iterator[Probe]:
    roots = {kind: schema.of_spec(api, kind) for kind in {base.kind for base in bases(options)}}
    seen: Counter[str] = Counter()
    for base in bases(options):
        root = roots[base.kind]
        yield Probe(base.name, "as it is", [manifest(base.kind, base.spec)], base.exclusive)
        for path, node in sorted(
            schema.walk(root), key=lambda field: "subsets" in field[0] or "backendRefs" in field[0]
        ):
            if not re.search(base.fields, dotted(path)):
                continue
            parent, key = locate(json.loads(json.dumps(base.spec)), root, path)
            current = parent[key]
            if isinstance(current, list | dict):
                awkward = list(shapes(path, node, current, options.values))
            else:
                awkward = [
                    (values.label(each), each) for each in scalars(base.name + dotted(path), path, node, options.values)
                ]

            # A schema that recurs, such as a traffic policy's, gets every value once and a third of them elsewhere.
            ending = base.kind + base.variant + dotted(path[-2:])
            if base.kind in PRIVATE_KINDS and not options.is_ambient:
                ending = base.kind + str(node.get("type"))
            if seen[ending] and not options.every_value and len(awkward) > 3:
                awkward = awkward[seen[ending] % 3 :: 3]
            seen[ending] += 1

            for value_name, value in [("plain", current), *([("absent", ABSENT)] if key != 0 else []), *awkward]:
                made = probe(options, base, root, path, value_name, value)
                made.refused_by = "schema" if schema.rules_out(node, value) else None
                yield made
