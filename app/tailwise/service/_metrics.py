"""Prometheus metrics, summed over every worker of one server."""

import os
from collections import defaultdict
from collections.abc import Iterator
from functools import cache
from typing import Any

from prometheus_client import CollectorRegistry, Counter, Histogram, Metric, generate_latest
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.multiprocess import MultiProcessCollector

from tailwise.model import RowCounts

_BUCKETS = (0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 5, 30, 300)
_EXPECTED = "tailwise_expected_extreme_rows_total"
_SHARES = {
    "extreme_share": ("Share of rows that were extreme.", "extreme"),
    "expected_extreme_share": ("Share of rows that training would have extreme.", _EXPECTED),
}


class Metrics:
    """The server's counters and histograms.

    Labels hold only routes, statuses and the names of stored models, so the series stay few.
    """

    def __init__(self) -> None:
        self._registry = CollectorRegistry()

        def counter(name: str, text: str, *labels: str) -> Counter:
            return Counter(name, text, labels, "tailwise", registry=self._registry)

        requests = counter("requests", "Requests answered.", "method", "route", "status")
        seconds = Histogram(
            "tailwise_request_seconds",
            "Time to answer a request.",
            ["route"],
            buckets=_BUCKETS,
            registry=self._registry,
        )
        rows = counter("rows", "Rows predicted.", "model", "region")
        by_model = (
            counter("expected_extreme_rows", "Extreme rows that training would predict.", "model"),
            counter("rows_beyond_training", "Rows beyond the training range.", "model"),
            counter("incomplete_rows", "Rows with a value missing from the radius.", "model"),
        )
        self._of_request = cache(lambda m, r, s: (requests.labels(m, r, s), seconds.labels(r)))
        self._of_model = cache(
            lambda model: (
                *(rows.labels(model, region) for region in ("bulk", "extreme")),
                *(metric.labels(model) for metric in by_model),
            )
        )

    def count_request(self, method: str, route: str, status: int, seconds: float) -> None:
        requests, latency = self._of_request(method, route, status)
        requests.inc()
        latency.observe(seconds)

    def count_rows(self, model: str, of: RowCounts) -> None:
        counts = (
            of.rows - of.extreme,
            of.extreme,
            of.expected_extreme,
            of.beyond_training,
            of.incomplete,
        )
        for counter, count in zip(self._of_model(model), counts, strict=True):
            if count:
                counter.inc(count)

    def render(self) -> bytes:
        return generate_latest(self)

    def collect(self) -> Iterator[Metric]:
        """Every metric, then each model's extreme share beside the expected one."""
        shared = "PROMETHEUS_MULTIPROC_DIR" in os.environ
        source: Any = MultiProcessCollector(None) if shared else self._registry
        counts: dict[str, dict[str, float]] = defaultdict(lambda: defaultdict(float))
        for family in source.collect():
            family.samples = [s for s in family.samples if not s.name.endswith("_created")]
            yield family
            for name, labels, value, *_ in family.samples:
                if "model" in labels:
                    counts[labels["model"]][labels.get("region", name)] += value
        for name, (text, part) in _SHARES.items():
            gauge = GaugeMetricFamily(f"tailwise_{name}", text, labels=["model"])
            for model, count in counts.items():
                if rows := count["bulk"] + count["extreme"]:
                    gauge.add_metric([model], count[part] / rows)
            yield gauge
