"""Matches for both routing APIs, each with a request that meets it, and the near misses of such a request."""

from dataclasses import dataclass, field, replace
from random import Random

from workloads import Json

PATHS = ["/api", "/api/v1", "/api/v2", "/api/v1/orders", "/admin", "/cart", "/checkout", "/static", "/items", "/login"]
PATH_REGEXES = {
    "/items/[0-9]+": "/items/42",
    "/api/v[12]/.*": "/api/v2/users",
    r".*\.(png|css)": "/static/logo.png",
    "/(cart|checkout)(/.*)?": "/checkout/pay",
    "^/admin/[a-z]+$": "/admin/users",
}
METHODS = ["GET", "POST", "PUT", "DELETE"]
HEADERS = {"x-user": ["alice", "bob", "admin"], "x-canary": ["true", "false"], "x-tenant": ["eu-1", "eu-2", "us-1"]}
QUERIES = {"version": ["v1", "v2"], "debug": ["1", "true"]}
TIMEOUTS = ["3s", "4500ms", "5s", "10s", "30s", "60s"]


class Dice(Random):
    def chance(self, probability: float) -> bool:
        return self.random() < probability

    def weighted(self, **weights: float) -> str:
        return self.choices(list(weights), list(weights.values()))[0]

    def some(self, items: list, most: int) -> list:
        return self.sample(items, self.randint(1, min(most, len(items))))

    def pair(self, values: dict[str, list[str]]) -> tuple[str, str]:
        name = self.choice(list(values))
        return name, self.choice(values[name])


@dataclass
class Probe:
    """The parts of a request that a match looks at. A match may also ask for a port, a host or a caller."""

    path: str
    method: str = "GET"
    headers: dict[str, str] = field(default_factory=dict)
    query: dict[str, str] = field(default_factory=dict)
    port: int | None = None
    host: str | None = None
    caller_namespace: str | None = None
    caller_app: str | None = None

    @property
    def target(self) -> str:
        query = "&".join(f"{name}={value}" for name, value in self.query.items())
        return f"{self.path}?{query}" if query else self.path


def any_probe(dice: Dice) -> Probe:
    path = dice.choice(["/", "/about", *PATHS, *PATH_REGEXES.values()])
    headers = dict([dice.pair(HEADERS)]) if dice.chance(0.3) else {}
    return Probe(path, dice.choice(["GET", "GET", *METHODS]), headers)


def path_match(dice: Dice, under: str | None = None) -> tuple[str, str, str]:
    """Returns a kind of match, its value and a path that meets it."""
    kind = dice.weighted(prefix=6, exact=2, regex=0.4 if under else 1.5)
    if kind == "regex":
        return kind, *dice.choice(list(PATH_REGEXES.items()))
    value = under.rstrip("/") + dice.choice(["", "/v1", "/v2", "/status", "/users"]) if under else dice.choice(PATHS)
    if kind == "exact":
        return kind, value, value
    if dice.chance(0.2):
        return kind, value + "/", value + dice.choice(["/", "/7"])
    return kind, value, value + dice.choice(["", "/", "/7", "/v1/orders"])


def regex_for(value: str) -> str:
    return value[:-1] + "[a-z0-9]"


def string_match(dice: Dice, value: str, **weights: float) -> Json:
    """Returns one of Istio's StringMatches that the value meets. An empty one asks only for presence."""
    forms = {"exact": {"exact": value}, "prefix": {"prefix": value[:2]}, "regex": {"regex": regex_for(value)}}
    return forms.get(dice.weighted(**weights), {})


def near_miss(dice: Dice, probe: Probe) -> Probe:
    """Changes one part of the probe, with a leaning to the parts that its match asked for."""
    part = dice.weighted(
        path=3,
        method=1 if probe.method == "GET" else 3,
        headers=4 if probe.headers else 1,
        query=4 if probe.query else 0.5,
        origin=4 if probe.port or probe.host or probe.caller_namespace or probe.caller_app else 0,
    )
    if part == "path":
        path = probe.path
        trimmed = path.rstrip("/")
        paths = [trimmed + "s", path.upper(), path.title(), trimmed + "/", trimmed, trimmed + "/x", path[:-1]]
        return replace(probe, path="/" + dice.choice(paths).lstrip("/"))
    if part == "method":
        return replace(probe, method=dice.choice([method for method in METHODS if method != probe.method]))
    if part == "headers":
        return replace(probe, headers=changed(dice, probe.headers, HEADERS))
    if part == "query":
        return replace(probe, query=changed(dice, probe.query, QUERIES))
    return replace(probe, port=None, host=None, caller_namespace=None, caller_app=None)


def changed(dice: Dice, pairs: dict[str, str], values: dict[str, list[str]]) -> dict[str, str]:
    if not pairs:
        return dict([dice.pair(values)])
    name = dice.choice(list(pairs))
    others = {key: value for key, value in pairs.items() if key != name}
    if dice.chance(0.35):
        return others
    return others | {name: dice.choice([*values[name], pairs[name] + "x", pairs[name].upper()])}
