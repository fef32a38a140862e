"""Prompt files: Jinja templates, each taken from the first of several folders that has it."""

import secrets
from collections.abc import Sequence
from pathlib import Path
from traceback import extract_tb
from typing import Any

import jinja2

from nightdesk.agent.messages import Prompt
from nightdesk.errors import InputError
from nightdesk.text import read_text

CUT = secrets.token_hex()  # divides a prompt into its parts; no brief or source can contain it


class Templates:
    """`owner` is named in errors."""

    def __init__(self, owner: str, folders: Sequence[Path]) -> None:
        self._owner, self._folders = owner, folders
        self._environment = jinja2.Environment(
            loader=jinja2.FunctionLoader(self._load),
            undefined=jinja2.StrictUndefined,
            trim_blocks=True,
            lstrip_blocks=True,
            keep_trailing_newline=True,
        )

    def prompt(self, name: str, **variables: Any) -> Prompt:
        """A template's parts, divided at `{{ CUT }}`: system, then context, then task."""
        try:
            text = self._environment.get_template(name).render(CUT=CUT, **variables)
        except jinja2.TemplateError as error:
            files = [frame.filename for frame in extract_tb(error.__traceback__) if frame.filename.endswith(".md")]
            problem = str(error).replace("'dict object' has no attribute", "the brief has nothing in column")
            raise InputError(f"{self._owner}, {[name, *files][-1]}: {problem}") from None
        parts = [part.strip() for part in text.split(CUT)]
        return Prompt("", parts[0]) if len(parts) == 1 else Prompt(parts[0], parts[1], "\n\n".join(parts[2:]))

    def folder_of(self, name: str) -> Path | None:
        return next((folder for folder in self._folders if (folder / name).is_file()), None)

    def texts(self) -> dict[str, str]:
        names = {file.name for folder in self._folders for file in folder.glob("*.md")}
        return {name: template[0] for name in sorted(names) if (template := self._load(name))}

    def _load(self, name: str) -> tuple[str, str, None] | None:
        folder = self.folder_of(name)
        return (read_text(folder / name), str(folder / name), None) if folder else None
