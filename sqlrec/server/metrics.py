"""What /metrics reports."""

from functools import cache

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector, generate_latest

from sqlrec.server.service import Service

SECONDS = (0.0005, 0.001, 0.002, 0.005, 0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 1, 5)


class Metrics:
    def __init__(self, service: Service) -> None:
        self._registry = registry = CollectorRegistry()
        ProcessCollector(registry=registry)
        self.events = Counter("sqlrec_events", "Events that were stored.", registry=registry)
        times = Histogram(
            "sqlrec_request_seconds",
            "The time that requests took.",
            ["route", "status"],
            buckets=SECONDS,
            registry=registry,
        )
        self._times = cache(times.labels)
        gauges = {
            ("sqlrec_run_id", "The run of the default model that is served."): lambda: service.version.run_id,
            ("sqlrec_behind", "1 while it cannot follow the database."): lambda: len(service.trouble) > 0,
        }
        for (name, meaning), read in gauges.items():
            Gauge(name, meaning, registry=registry).set_function(read)

    def count(self, route: str, status: int, seconds: float) -> None:
        self._times(route, status).observe(seconds)

    def as_text(self) -> bytes:
        return generate_latest(self._registry)
