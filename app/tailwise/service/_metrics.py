"""Prometheus metrics, summed over every worker of one server."""

import os
from collections import defaultdict
from collections.abc import Iterator
from functools import cache
from heapq import nlargest
from typing import Any, NamedTuple

from prometheus_client import CollectorRegistry, Counter, Histogram, Metric, generate_latest
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.multiprocess import MultiProcessCollector

from tailwise.model import RowCounts
from tailwise.monitoring import DROP_REASONS, LiveScores

_BUCKETS = (0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 5, 30, 300)
_EXPECTED = "tailwise_expected_extreme_rows_total"
_SHARES = {
    "extreme_share": ("Share of rows that were extreme.", "extreme"),
    "expected_extreme_share": ("Share of rows that training would have extreme.", _EXPECTED),
}
_VERSION = ("model", "version")
_MOST_COLUMNS = 50


class Metrics:
    """The server's counters and histograms.

    Labels hold only routes, statuses and stored versions, so the series stay few.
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
        rows = counter("rows", "Rows predicted.", *_VERSION, "region")
        by_model = (
            counter(
                "expected_extreme_rows", "Extreme rows that training would predict.", *_VERSION
            ),
            counter("rows_beyond_training", "Rows beyond the training range.", *_VERSION),
            counter("incomplete_rows", "Rows with a value missing from the radius.", *_VERSION),
        )
        dropped = counter("dropped_records", "Predictions that were not recorded.", "reason")
        self._dropped = {reason: dropped.labels(reason) for reason in DROP_REASONS}
        self._of_request = cache(lambda m, r, s: (requests.labels(m, r, s), seconds.labels(r)))
        self._of_model = cache(
            lambda *version: (
                *(rows.labels(*version, region) for region in ("bulk", "extreme")),
                *(metric.labels(*version) for metric in by_model),
            )
        )

    def count_request(self, method: str, route: str, status: int, seconds: float) -> None:
        requests, latency = self._of_request(method, route, status)
        requests.inc()
        latency.observe(seconds)

    def count_rows(self, model: str, version: int, of: RowCounts) -> None:
        counts = (
            of.rows - of.extreme,
            of.extreme,
            of.expected_extreme,
            of.beyond_training,
            of.incomplete,
        )
        for counter, count in zip(self._of_model(model, version), counts, strict=True):
            if count:
                counter.inc(count)

    def count_dropped(self, reason: str, n_rows: int) -> None:
        self._dropped[reason].inc(n_rows)

    def render(self, drift: list[LiveScores]) -> bytes:
        return generate_latest(self) + generate_latest(_DriftGauges(drift))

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


class _DriftGauges(NamedTuple):
    """Only live versions have these series, and only for their most drifted columns."""

    drift: list[LiveScores]

    def collect(self) -> Iterator[Metric]:
        def gauge(name: str, subject: str, *labels: str) -> GaugeMetricFamily:
            text = f"Recent drift of {subject}; above 1 is drifted."
            return GaugeMetricFamily(f"tailwise_{name}_drift", text, labels=[*_VERSION, *labels])

        by_column = gauge("column", "a column", "column")
        of_output, of_region = gauge("output", "the output"), gauge("extreme", "the extreme share")
        for model, version, columns, output, extreme in self.drift:
            for name in nlargest(_MOST_COLUMNS, columns, key=columns.__getitem__):
                by_column.add_metric([model, str(version), name], columns[name])
            of_output.add_metric([model, str(version)], output)
            of_region.add_metric([model, str(version)], extreme)
        yield from (by_column, of_output, of_region)
