"""Writes down one made-up piece as a run would have: its spec, rounds, edition and record, and its ledger rows."""

import random
from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import datetime, timedelta
from typing import Any

from nightdesk.agent.messages import Usage
from nightdesk.briefs.brief import Brief, comparison_of
from nightdesk.catalog import PROVIDERS
from nightdesk.checks.findings import Finding
from nightdesk.errors import Descent
from nightdesk.guards.charges import counted_row
from nightdesk.pipelines.decisions import latest_edition
from nightdesk.pipelines.editions import next_edition
from nightdesk.providers.prices import Price
from nightdesk.storage.piece import Piece, Record, Round, Verdict
from nightdesk.storage.rows import CallRow, DecisionRow, OutcomeRow, Row, StepRow, ToolRow
from nightdesk.storage.workspace import Workspace
from nightdesk.text import digest, likely_tokens, words_digest

TOKENS_PER_SECOND, INSTRUCTION_TOKENS = 70, 1500
STEP_OF = {"planner": "plan", "builder": "build", "evaluator": "evaluate", "judge": "judge"}
TROUBLE = {"rate_limit": "429 Too many requests.", "overloaded": "529 Overloaded.", "connection": "The stream broke."}
USUAL_TROUBLE = 0.04


class Scribe:
    def __init__(
        self, workspace: Workspace, rows: list[Row], brief: Brief, at: datetime, provider: str = "anthropic"
    ) -> None:
        self.piece, self.record, self.at = Piece(workspace, brief.brief_id), Record(brief=brief), at
        self.level, self.part, self.batch, self.trouble = "full", "", False, USUAL_TROUBLE
        self.rounds: list[Round] = []
        self._rows, self._provider, self._dice, self._spent = rows, provider, random.Random(brief.brief_id), 0.0
        self._began = at

    def plan(self, spec: str) -> None:
        self.piece.write("spec.md", spec)
        self.record.spec = words_digest(spec)
        self.step("planner", 0, likely_tokens(spec), number=0)

    def draft(
        self,
        files: Mapping[str, bytes],
        findings: Sequence[Finding] = (),
        verdicts: Sequence[Verdict] | None = None,
        is_edit: bool = False,
        **more: Any,
    ) -> None:
        """One round: built, checked and, if it has verdicts, judged."""
        number, tokens = len(self.rounds) + 1, sum(map(len, files.values())) // 4
        self.step("builder", tokens if is_edit else 0, 200 if is_edit else tokens, number)
        self._add(ToolRow, **self._in("builder", number), turn=1, tool="edit_file" if is_edit else "write_file")
        if is_edit and self._dice.random() < 0.15:
            missed: dict[str, Any] = {"error": "tool_error", "message": "`old` is not in the file."}
            self._add(ToolRow, **self._in("builder", number), turn=1, tool="edit_file", **missed)
        checked = {"step": "check", "role": "check", "round": number, "failed": [it.check for it in findings]}
        self._add(StepRow, seconds=9 if self.record.brief.kind == "page" else 0.2, **checked)
        if verdicts:
            self.step("evaluator", tokens, 500, number, failed=[it.criterion for it in verdicts if not it.passed])
        judged = {"verdicts": list(verdicts), "judged_at": self.level} if verdicts else {}
        one = Round(number=number, level=self.level, spec=self.record.spec, paths=list(files), findings=list(findings))
        self.rounds.append(one.model_copy(update=judged | more))
        self.piece.save_round(self.rounds[-1], files)

    def step(self, role: str, read: int, written: int, number: int, turns: int = 1, **ending: Any) -> None:
        where, began = self._in(role, number), self.at
        for turn in range(1, turns + 1):
            attempt = 1
            while attempt < 3 and self._dice.random() < self.trouble:
                error = self._dice.choice(list(TROUBLE))
                lost = Usage(input_tokens=read + INSTRUCTION_TOKENS) if error == "connection" else Usage()
                self._call(lost, **where, turn=turn, attempt=attempt, error=error, message=TROUBLE[error])
                attempt += 1
            thinking = self._dice.randrange(400, 2500) if turn == 1 and self.level == "full" else 100
            usage = Usage(input_tokens=read + 600, output_tokens=written + thinking, thinking_tokens=thinking)
            cached = "cache_read_tokens" if self._dice.random() < 0.7 else "cache_write_tokens"
            self._call(usage.model_copy(update={cached: INSTRUCTION_TOKENS}), **where, turn=turn, attempt=attempt)
        seconds, self.at = (self.at - began).total_seconds(), began
        self._add(StepRow, seconds=seconds, **where, turns=turns, **ending)

    def go_in_circles(self) -> None:
        self.step(
            "builder", 900, 60, 1, turns=4, error="repeated_calls", message="read_file was called again and again"
        )
        for turn, error in enumerate([None, "blocked_repeat", "blocked_repeat"], 1):
            self._add(ToolRow, **self._in("builder", 1), turn=turn, tool="read_file", error=error)

    def descend(self, cause: str, detail: str, to: str) -> None:
        self._add(StepRow, step="descend", error=cause, message=detail)
        self.record.descents.append(Descent(cause, detail))
        self.level = to

    def deliver(self, entry: str, title: str, reason: str = "", cause: str | None = None, **own: Any) -> None:
        best = self.rounds[-1]
        for path, content in self.piece.files(best).items():
            self.piece.write(f"v{self.record.edition}/{path}", content)
        made = {"delivered": self.record.edition, "entry": entry, "title": title, "best_round": best.number}
        made["unsupported"] = [claim.text for claim in best.claims if not claim.source]
        self.end("passed" if best.passed else "draft", reason, cause, **made | own)

    def end(self, status: str, reason: str, cause: str | None, **own: Any) -> None:
        level = self.level if status in ("passed", "draft") else "skip"
        ended: dict[str, Any] = {"status": status, "level": level, "reason": reason, "cost_usd": self._spent}
        self.record = record = self.record.model_copy(update=ended | own | {"finished_at": self.at})
        self.piece.save(record)
        budget = float(record.brief.budget or (2 if record.brief.kind == "page" else 0.5))
        about: dict[str, Any] = {
            "topic": record.brief.topic,
            "budget_usd": budget,
            "rounds": len(self.rounds),
            "cause": cause,
        }
        about |= {"best_round": record.best_round, "draft_kind": record.draft_kind}
        self._add(OutcomeRow, **ended | about, descents=[descent.cause for descent in record.descents])

    def approve(self) -> None:
        edition = latest_edition(self.piece, self.record)
        assert edition
        self.record.approval = edition.clearance()
        self._add(DecisionRow, decision="approved", passed=self.record.status == "passed")
        self.piece.save(self.record)

    def send_back(self, note: str) -> None:
        self._add(DecisionRow, decision="sent_back", passed=self.record.status == "passed", note=note)
        spec, self._spent = self.record.spec, 0
        self.record = next_edition(self.piece, self.record, self.record.brief, "editor", note)
        self.record.spec = spec
        self.piece.save(self.record)

    @property
    def model(self) -> str:
        return PROVIDERS[self._provider].models["cheap" if self.level == "minimal" else "mid"]

    def _in(self, role: str, number: int) -> dict[str, Any]:
        return {"step": STEP_OF[role], "role": role, "round": number, "part": self.part or None}

    def _call(self, usage: Usage, **fields: Any) -> None:
        self._add(CallRow, seconds=1 + usage.output_tokens / TOKENS_PER_SECOND, batch=self.batch, **fields)
        row = self._rows.pop()
        assert isinstance(row, CallRow)
        row = counted_row(row, usage, Price(self.model, PROVIDERS[self._provider].price_table or ""))
        self._rows.append(replace(row, estimated=row.error == "connection"))
        self._spent += row.cost_usd

    def _add(self, kind: type[Row], seconds: float = 0.01, **fields: Any) -> None:
        self.at += timedelta(seconds=seconds)
        brief = self.record.brief
        whose: dict[str, Any] = {
            "run_id": f"{self._began:%Y%m%d}-060000-5e1f00",
            "brief_id": brief.brief_id,
            "edition": self.record.edition,
            "pipeline": brief.kind,
            "recipe": digest(brief.kind, self._provider)[:12],
            "comparison": comparison_of(brief.brief_id),
            "level": self.level,
            "provider": self._provider,
            "model": self.model,
        }
        self._rows.append(kind(ts=self.at, latency_s=seconds, **whose | fields))
