"""What watching a model costs a server: python -m benchmarks.monitoring --data FOLDER

It needs wrk. The rows are named ones of claims/belgian_motor, with their categories. Set
TAILWISE_DATABASE_URL to an empty database to measure PostgreSQL in place of SQLite.
"""

import os
import time
import uuid
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from itertools import permutations

import numpy as np
import pandas as pd

from benchmarks._motor import TARGETS, bodies, serving
from benchmarks._report import run, table
from benchmarks._wrk import wrk
from benchmarks.serving import timed
from tailwise.model import Model

BATCH = 50_000
SECONDS = 3


def with_ids(rows):
    """Random ids, which an index takes most slowly."""
    return rows.assign(id=[str(uuid.uuid4()) for _ in range(len(rows))])


def rates(targets, folder):
    """Every request has the column of ids. A model with no bins is served with no counting."""
    found = []
    with serving(folder) as (server, rows):

        def load(query, *arguments):
            result = wrk(f"{server.url}/predict?{query}", *arguments)
            server.api.models.performance(task)  # which finishes storing, before the next case
            os.sync()
            return result

        for task in TARGETS:
            model = Model.from_bytes(server.api.models.download(task))
            server.api.models.upload(task, replace(model, bins=None).to_bytes(), promote=False)
            queries = {"no counts": "&version=2", "counts": "", "counts and id": "&id=id"}
            for size, count, connections in ((1, 20_000, 16), (1000, 40, 2)):
                sent = bodies(with_ids(rows), size, count), connections, SECONDS
                rounds = [
                    {query: load(f"model={task}{query}", *sent).rate for query in order}
                    for order in permutations(queries.values())
                ]
                plain, counted, recorded = pd.DataFrame(rounds).median()
                found.append([task, f"{size:,}", plain, counted, recorded])
                about = f"{task}, batch of {size:,}"
                targets.at_least(f"rate with counts, {about}", counted / plain, 0.95)
                targets.at_least(f"rate with id as well, {about}", recorded / plain, 0.8)
    table(["requests a second", "rows in each", *queries], found)


def performance(targets, folder):
    found = []
    with serving(folder) as (server, rows):
        for task, target in TARGETS.items():
            seconds, n_recorded = [], 0
            single = partial(
                wrk, f"{server.url}/predict?model={task}", bodies(rows, 1, 2000), 16, 2
            )
            for n_rows in (100_000, 1_000_000):
                while n_recorded < n_rows:
                    batch = with_ids(rows.sample(BATCH, replace=True, random_state=n_recorded))
                    server.api.predict(batch, model=task, id="id")
                    sending = partial(server.api.models.outcomes, task, batch[["id", target]])
                    labelling = timed(partial(sending, id="id"))
                    n_recorded += BATCH
                ask = partial(server.api.models.performance, task)
                assert ask().n_outcomes == n_rows
                seconds.append(np.median([timed(ask) for _ in range(3)]))
                found.append(
                    [task, f"{n_rows:,}", labelling, seconds[-1], *peak_memory(server, ask)]
                )
            quiet = single()
            with ThreadPoolExecutor(1) as pool:
                pool.submit(ask)
                busy = single()
            targets.at_most(
                f"/performance, ten times the rows, {task}", seconds[1] / seconds[0], 12
            )
            targets.at_least(f"rate during /performance, {task}", busy.rate / quiet.rate, 0.8)
            targets.at_most(f"p99 during /performance, {task}", busy.p99 / quiet.p99, 5)
    header = [f"{BATCH:,} outcomes, seconds", "/performance, seconds", "server, MB", "child, MB"]
    table(["", "rows", *header], found)


def peak_memory(server, job):
    peaks = np.zeros(2)
    with ThreadPoolExecutor(1) as pool:
        working = pool.submit(job)
        while not working.done():
            children = [child.memory_info().rss for child in server.process.children()]
            peaks = np.maximum(peaks, [server.process.memory_info().rss, max(children)])
            time.sleep(0.02)
    return peaks / 1e6


if __name__ == "__main__":
    run(sections := [rates, performance], sections)
