"""istiod's own health, as its pods show it."""

from .api import Api, Json, SweepError, wait_until
from .options import Options
from .pod import containers, is_ready, restart_count

Restarts = dict[str, int]


def restarts(pods: list[Json]) -> Restarts:
    return {pod["metadata"]["name"]: restart_count(pod) for pod in pods}


def ailment(pods: list[Json], before: Restarts) -> str | None:
    states = [each["state"] for pod in pods for each in containers(pod)]
    if any(state.get("waiting", {}).get("reason") == "CrashLoopBackOff" for state in states):
        return "istiod is in a crash loop"
    has_restarted = any(count > before.get(name, 0) for name, count in restarts(pods).items())
    if has_restarted or any("terminated" in state for state in states):
        return "istiod crashes"
    return None if pods and all(map(is_ready, pods)) else "istiod is not ready"


class Istiod:
    def __init__(self, api: Api, options: Options) -> None:
        self.api, self.options = api, options
        self.restarts = restarts(self.pods())

    def pods(self) -> list[Json]:
        return self.api.pods(self.options.istio_namespace, "app=istiod")

    def ailment(self) -> str | None:
        """What has gone wrong since the sweep began or last recovered."""
        return ailment(self.pods(), self.restarts)

    def recover(self) -> None:
        """Replaces each ailing pod, since the kubelet waits up to five minutes to restart one that keeps crashing."""
        for pod in self.pods():
            if ailment([pod], self.restarts):
                path = f"/api/v1/namespaces/{self.options.istio_namespace}/pods/{pod['metadata']['name']}"
                self.api.write("DELETE", path, None, self.options.platform_user).json()
        if not wait_until(lambda: not self.ailment(), 2 * self.options.patience, pause=1):
            raise SweepError(f"{self.ailment()}, although no probe is applied.")
