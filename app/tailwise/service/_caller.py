"""Giving up on work whose caller has left."""

import asyncio
from collections.abc import Coroutine
from typing import Any, TypeVar

from starlette.types import Receive

from tailwise.contract.errors import TailwiseError

T = TypeVar("T")


async def while_connected(caller: Receive, work: Coroutine[Any, Any, T]) -> T:
    """Await work, or cancel it if the connection closes first. The body must have been read."""
    working, leaving = asyncio.create_task(work), asyncio.create_task(_departure(caller))
    try:
        await asyncio.wait([working, leaving], return_when=asyncio.FIRST_COMPLETED)
        if working.done():
            return working.result()
        working.cancel()
        await asyncio.wait([working])
        raise abandoned()
    finally:
        working.cancel()
        leaving.cancel()


def abandoned() -> TailwiseError:
    """Only the log and the metrics see this status, which is the one that nginx uses."""
    return TailwiseError("The caller left before the answer was ready.", "abandoned", 499)


async def _departure(caller: Receive) -> None:
    while (await caller())["type"] != "http.disconnect":
        pass
