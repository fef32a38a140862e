"""A flow's jobs run side by side, and Prefect must see what stopped them as it was raised."""

import asyncio
import signal

import pytest
from prefect.exceptions import TerminationSignal

from nightdesk.flows.together import together


def test_a_cancellation_that_lands_in_a_job_is_raised_as_itself():
    async def cancelled():
        raise TerminationSignal(signal.SIGTERM)

    with pytest.raises(TerminationSignal):
        asyncio.run(together([asyncio.sleep(60), cancelled()]))
