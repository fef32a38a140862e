"""Writes down what happens to one brief: its ledger rows, its transcripts, and the results that it has paid for."""

import json
from collections.abc import Sequence
from typing import Any

from nightdesk.agent.messages import Prompt, Reply, Turn
from nightdesk.briefs.brief import comparison_of
from nightdesk.providers.endpoints import Endpoint
from nightdesk.storage.journal import Memo
from nightdesk.storage.piece import Piece
from nightdesk.storage.rows import Row, StepTags, Tags
from nightdesk.storage.store import Store
from nightdesk.storage.workspace import FORMAT


class Recorder:
    """Nothing here waits for the database, so that a row can be written even while its work is being cancelled."""

    def __init__(self, store: Store, *, brief_id: str, edition: int, pipeline: str, recipe: str) -> None:
        self.brief_id = brief_id
        self._edition, self._pipeline, self._recipe = edition, pipeline, recipe
        self._run_id, self._clerk, self._journal = store.run_id, store.clerk, store.journal
        self._piece = Piece(store.workspace, brief_id)

    def tags(self, level: str, endpoint: Endpoint) -> Tags:
        return Tags(
            run_id=self._run_id,
            brief_id=self.brief_id,
            edition=self._edition,
            pipeline=self._pipeline,
            recipe=self._recipe,
            comparison=comparison_of(self.brief_id),
            level=level,
            provider=endpoint.connection.name,
            model=endpoint.model,
        )

    def record(self, row: Row, memo: Memo | None = None) -> None:
        self._clerk.hand_in(self._journal.record, row.as_event(), memo)

    def announce(self, kind: str, **fields: Any) -> None:
        """This is only for whoever is showing progress, and is not stored."""
        self._journal.announce({"event": kind, "brief_id": self.brief_id} | fields)

    async def recall(self, prefix: str) -> dict[str, str]:
        return await self._clerk.do(self._journal.recall, self.brief_id, prefix)

    def forget(self, prefixes: Sequence[str]) -> None:
        self._clerk.hand_in(self._journal.forget, self.brief_id, prefixes)

    def keep_transcript(self, tags: StepTags, prompt: Prompt, history: Sequence[Turn]) -> None:
        transcript = {
            "format": FORMAT,
            "model": tags["model"],
            "system": prompt.system,
            "prompt": f"{prompt.context}\n\n{prompt.task}".strip(),
            "turns": [_transcribed(turn) for turn in history],
        }
        work = "-".join(filter(None, [f"v{self._edition}", tags["part"]]))
        name = f"transcripts/{work}-{tags['round']:02}-{tags['role']}-{tags['level']}.json"
        self._piece.write(name, self.without_keys(json.dumps(transcript, ensure_ascii=False, indent=1)))

    def without_keys(self, text: str) -> str:
        return self._journal.keys.scrub(text)


def _transcribed(turn: Turn) -> dict[str, Any]:
    if isinstance(turn, Reply):
        return {"from": "model"} | turn.model_dump(include={"text", "calls", "native_stop", "usage"})
    results = [{"tool": call.name, "text": result.text, "error": result.error} for call, result in turn.results]
    return {"from": "nightdesk", "text": turn.text, "results": results}
