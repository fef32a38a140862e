"""Running a flow's jobs side by side."""

import asyncio
from collections.abc import Coroutine, Iterable
from typing import Any


async def together(jobs: Iterable[Coroutine[Any, Any, None]]) -> None:
    """If one fails the others are stopped, and its own error is raised."""
    try:
        async with asyncio.TaskGroup() as group:
            for job in jobs:
                group.create_task(job)
    except BaseExceptionGroup as errors:  # Prefect cancels a run with a signal that is no Exception.
        raise errors.exceptions[0] from None
