"""A pipeline is a folder: pipeline.toml and prompt files. A project's own files win, one by one."""

import glob
import inspect
import sys
import tomllib
from collections.abc import Callable, Sequence
from contextlib import suppress
from copy import copy
from decimal import Decimal
from fnmatch import fnmatchcase
from pathlib import Path
from pkgutil import resolve_name
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from nightdesk.agent.messages import Prompt
from nightdesk.agent.tools import Tool
from nightdesk.briefs.brief import Brief
from nightdesk.checks.linter import Linter
from nightdesk.errors import InputError, explain
from nightdesk.guards.levels import LADDER, Level
from nightdesk.pipelines.templates import Templates
from nightdesk.settings import PIPELINES_FOLDER, Settings
from nightdesk.storage.materials import Original
from nightdesk.storage.piece import HANDOVER
from nightdesk.text import read_text

BUILT_IN = Path(__file__).parent
BROWSER_TOOLS = ("use_page", "verify_html")
READING_TOOLS = ("read_file", "look_at_page", *BROWSER_TOOLS, "fetch_url", "web_search")
WRITING_TOOLS = ("write_file", "edit_file")
ToolUser = Literal["planner", "builder", "evaluator"]  # the fixer has the builder's tools


class Definition(BaseModel):
    model_config = ConfigDict(extra="forbid")
    noun: str
    entry: str = Field(pattern=r"^[\w-]+\.(md|html)$")  # its ending chooses the built-in checks
    writable: list[str]
    budget: Decimal = Field(gt=0)
    length: int | None = None  # in words, where the brief gives none
    tools: dict[ToolUser, list[str]]
    checks: list[str] = []
    linters: list[Linter] = []
    explore: bool = True  # whether code works a page's controls and forms
    criteria: dict[str, str] = {}
    ladder: list[Level] = Field(default=list(LADDER), min_length=1)


class Pipeline:
    def __init__(self, kind: str, project: Path = PIPELINES_FOLDER) -> None:
        self.kind = kind
        folders, fields = _gather(kind, project, ())
        self.customised = any(folder.parent != BUILT_IN for folder in folders)
        try:
            self.definition = Definition.model_validate(fields)
        except ValidationError as error:
            raise InputError(f"{project / kind / 'pipeline.toml'}: {explain(error)}") from None
        self.entry, self.writable = self.definition.entry, self.definition.writable
        self.is_page = self.entry.endswith(".html")
        self.editable = [self.entry, *self.writable]  # patterns for the files that models read as text
        self.checks = [_function(name) for name in self.definition.checks]
        self.own_tools: dict[str, Tool] = {}
        for role, names in self.definition.tools.items():
            for name in names:
                if name in WRITING_TOOLS and role != "builder":
                    raise InputError(f"pipeline {kind}: only the builder may have {name}")
                if name not in READING_TOOLS + WRITING_TOOLS:
                    self.own_tools[name] = Tool.of(_function(name))
        self._templates = Templates(f"pipeline {kind}", folders)

    def with_ladder(self, levels: list[Level]) -> "Pipeline":
        adapted = copy(self)
        adapted.definition = self.definition.model_copy(update={"ladder": levels})
        return adapted

    def for_original(self, original: Original | None) -> "Pipeline":
        """This pipeline, with the files of a user's own page or site for its own."""
        if not (original and self.is_page):
            return self
        adapted, entry = copy(self), glob.escape(original.entry)
        adapted.entry, adapted.editable = original.entry, [entry, *self.writable, "*.htm", "*.xml"]
        adapted.writable = [entry] if original.entry_only else adapted.editable
        return adapted

    def for_part(self, files: Sequence[str]) -> "Pipeline":
        """With only a part's own files to write, if it names any."""
        adapted = copy(self)
        if files and self.is_page:
            named = [name for name in [*files, HANDOVER] if any(fnmatchcase(name, it) for it in self.writable)]
            adapted.writable = list(map(glob.escape, named))
        return adapted

    @property
    def takes_more_pages(self) -> bool:
        return "*.html" in self.writable

    def budget_for(self, brief: Brief, settings: Settings) -> Decimal:
        return brief.budget or settings.budget or self.definition.budget

    def prompt(self, name: str, **variables: Any) -> Prompt:
        return self._templates.prompt(name, noun=self.definition.noun, **variables)

    def has_own(self, *names: str) -> bool:
        """Whether the project has replaced any of these prompt files."""
        return any((folder := self._templates.folder_of(name)) and folder.parent != BUILT_IN for name in names)

    def sources(self) -> dict[str, str]:
        """The text of every prompt file and of the project's own checks, by name."""
        sources = self._templates.texts()
        for check in self.checks:
            with suppress(OSError, TypeError):  # A compiled function has no source.
                sources[check.__name__] = inspect.getsource(check)
        return sources


def known_kinds(project: Path) -> list[str]:
    return sorted({path.parent.name for root in (BUILT_IN, project) for path in root.glob("*/pipeline.toml")})


def _gather(kind: str, project: Path, seen: tuple[str, ...]) -> tuple[list[Path], dict[str, Any]]:
    """The folders to look in, nearest first, and their merged settings."""
    if kind in seen or kind not in known_kinds(project):
        raise InputError(f"pipeline {kind} {'extends itself' if kind in seen else 'does not exist'}")
    folders = [root / kind for root in (project, BUILT_IN) if (root / kind).is_dir()]
    fields: dict[str, Any] = {}
    for file in (folder / "pipeline.toml" for folder in reversed(folders)):
        try:
            fields = _merged(fields, tomllib.loads(read_text(file)) if file.exists() else {})
        except tomllib.TOMLDecodeError as error:
            raise InputError(f"{file}: {error}") from None
    if parent := fields.pop("extends", None):
        inherited_folders, inherited = _gather(parent, project, (*seen, kind))
        return folders + inherited_folders, _merged(inherited, fields)
    return folders + [root / "shared" for root in (project, BUILT_IN) if (root / "shared").is_dir()], fields


def _merged(base: dict[str, Any], own: dict[str, Any]) -> dict[str, Any]:
    tables = {name: base[name] | own[name] for name in base.keys() & own.keys() if isinstance(own[name], dict)}
    return base | own | tables


def _function(name: str) -> Callable[..., Any]:
    """`module:function`, from the project's folder or anything installed."""
    if (project := str(Path.cwd())) not in sys.path:
        sys.path.append(project)
    try:
        function: Callable[..., Any] = resolve_name(name)
    except (ImportError, AttributeError, ValueError) as error:
        raise InputError(f"{name} is not a built-in tool or a `module:function` that can be loaded: {error}") from None
    return function
