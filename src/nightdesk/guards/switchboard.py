"""What all of a run's calls share: each model's gate and pace, and economy mode's lanes, batches and clock."""

import math
import time
from datetime import datetime

from nightdesk.guards.batch_queue import BatchQueue
from nightdesk.guards.flex_lane import FlexLane
from nightdesk.guards.gate import Gate
from nightdesk.guards.timing import Timing, economy_margin, seconds_until
from nightdesk.providers.endpoints import Choice, Endpoint
from nightdesk.settings import Settings
from nightdesk.storage.pace import Pace
from nightdesk.storage.store import Store


class Switchboard:
    def __init__(self, settings: Settings, store: Store) -> None:
        self.settings = settings
        self.gates: dict[Endpoint, Gate] = {}
        self._flex_lanes: dict[Endpoint, FlexLane] = {}
        self._paces = store.paces
        until_due = seconds_until(settings.due, datetime.now(settings.timezone))
        margin = economy_margin(settings, until_due)
        self.economy_until = time.monotonic() + until_due - margin if settings.economy else 0
        self.longest_deadline = margin if settings.economy else math.inf
        grace = min(margin, settings.step_timeout or margin) / 10
        self.batch_queue = BatchQueue(store, self.economy_until, grace)

    def gate(self, endpoint: Endpoint) -> Gate:
        if endpoint not in self.gates:
            self.gates[endpoint] = Gate(endpoint.model, self.settings)
        return self.gates[endpoint]

    def flex_lane(self, endpoint: Endpoint) -> FlexLane | None:
        """None unless the model's next call may go as flex."""
        if not (endpoint.connection.listing.has_flex and self.is_batching(endpoint)):
            return None
        lane = self._flex_lanes.setdefault(endpoint, FlexLane(self.economy_until))
        return lane if lane.is_open else None

    def timing(self, endpoint: Endpoint) -> Timing:
        return Timing(self.settings, self.settings.slowest_speed or endpoint.connection.listing.slowest_speed)

    def is_batching(self, endpoint: Endpoint) -> bool:
        return time.monotonic() < self.economy_until and endpoint.connection.has_batches

    def pace(self, choice: Choice) -> Pace:
        return self._paces.of(choice.endpoint.name, choice.effort)

    def learn_pace(self, choice: Choice, pace: Pace) -> None:
        self._paces.learn(choice.endpoint.name, choice.effort, pace)
