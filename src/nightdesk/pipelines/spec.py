"""spec.md, which the planner writes and a person may edit."""

import re
from collections.abc import Sequence
from typing import Any

import yaml
from pydantic import BaseModel, ConfigDict, Field, ValidationError, field_validator

from nightdesk.briefs.brief import MAX_LENGTH
from nightdesk.briefs.documents import parse_yaml
from nightdesk.checks.scenarios import Scenario
from nightdesk.errors import Failure, InputError, explain
from nightdesk.languages import language_code
from nightdesk.pipelines.parts import PARTS_SECTION, Part, read_parts
from nightdesk.text import split_front_matter, words_digest

CRITERIA_SECTION = re.compile(r"(?ims)^(#+) *criteria:? *$(.*?)(?=^(?!\1#)#|\Z)")  # It includes subsections.
FEATURES_SECTION = re.compile(r"(?ims)^## *features:? *$(.*?)(?=^##?(?!#)|\Z)")
ITEM = re.compile(r"(?m)^ ?(?:[-*+]\s|\d+[.)]\s|・)")
ABOUT_THE_WHOLE = "on-brief"  # the standing criterion that no one part could meet
ONLY_WHAT_WAS_ASKED = {
    "only-what-was-asked": "Nothing is changed, added or removed that the brief or the editor did not ask for."
}
TRANSLATION_SPEC = """## Criteria

- faithful: Every sentence means what the original's does, with nothing added, dropped or left untranslated.
- natural: It reads as a good native writer's own text, in the original's tone, with one register and consistent terms.
"""


class MachineChecks(BaseModel):
    """The spec's front matter. It adds to the brief's demands, and can't lift them."""

    model_config = ConfigDict(extra="forbid")
    title: str = ""  # of an article that is put together from parts
    language: str | None = None
    length: int | None = Field(default=None, ge=10, le=MAX_LENGTH)
    required_phrases: list[str] = []
    banned_phrases: list[str] = []
    scenarios: list[Scenario] = []
    may_change: list[str] = []  # the fixtures of a user's original that the change may alter or remove
    leave_as_is: bool = False  # The brief asks only for translations of its base.

    _known_language = field_validator("language")(language_code)


class Spec:
    """`text` is spec.md, and `body` is what the models are shown of it besides the criteria."""

    def __init__(
        self, text: str, checks: MachineChecks, body: str, criteria: dict[str, str], parts: Sequence[Part] = ()
    ) -> None:
        self.text, self.checks, self.body, self.criteria, self.parts = text, checks, body, criteria, parts
        self.digest = words_digest(text)

    def __str__(self) -> str:
        return self.text

    @property
    def direction(self) -> str:
        """What holds for every part."""
        return PARTS_SECTION.sub("", self.body).strip()

    def with_scenarios(self, scenarios: list[Scenario]) -> "Spec":
        if scenarios == self.checks.scenarios:
            return self
        checks = self.checks.model_copy(update={"scenarios": scenarios}).model_dump(exclude_defaults=True)
        return Spec.parse(f"{front_matter_of(checks)}{split_front_matter(self.text)[1]}", "the scenarios")

    @classmethod
    def parse(cls, text: str, where: str) -> "Spec":
        front_matter, body = split_front_matter(text)
        checked = "|".join(MachineChecks.model_fields.keys() - {"title"})
        if stray := re.search(rf"(?m)^({checked}):", PARTS_SECTION.sub("", body)):
            raise Failure("bad_spec", f"{where}: {stray[1]} belongs between two `---` lines at the very top")
        try:
            written = next(iter(parse_yaml(front_matter, "its front matter")), None) or {}
            if isinstance(written, dict):
                written = {name: value for name, value in written.items() if value != ""}
            checks = MachineChecks.model_validate(written)
        except (InputError, ValidationError) as error:
            raise Failure(
                "bad_spec", f"{where}: {explain(error) if isinstance(error, ValidationError) else error}"
            ) from None
        criteria: dict[str, str] = {}
        for _, section in CRITERIA_SECTION.findall(body):
            items = ITEM.split(re.sub(r"(?m)^#.*", "", section))
            for item in filter(None, (" ".join(item.split()) for item in items)):
                named = re.match(r"([\w-]{1,40}): (.+)", item)
                name, test = named.groups() if named else ("criterion", item)
                criteria[f"{name}-{len(criteria) + 1}" if name in criteria or not named else name] = test
        if not criteria:
            raise Failure("bad_spec", f"{where}: there is no list under a `## Criteria` heading")
        body = CRITERIA_SECTION.sub("", body).strip()
        try:
            parts = read_parts(body)
        except ValueError as error:
            raise Failure("bad_spec", f"{where}: {error}") from None
        # Striking a feature, or its part, strikes its scenarios too.
        features = {"", *(name for part in parts for name in part.features)}
        features.update(re.findall(r"(?m)^\W*([\w-]+):", "".join(FEATURES_SECTION.findall(body))))
        if parts or FEATURES_SECTION.search(body):
            checks.scenarios = [scenario for scenario in checks.scenarios if scenario.feature in features]
        if parts:
            body = PARTS_SECTION.sub(lambda _: "\n\n".join(["## Parts", *map(str, parts), ""]), body, count=1).strip()
        return cls(text, checks, body, criteria, parts)


def front_matter_of(checks: dict[str, Any]) -> str:
    return (
        f"---\n{yaml.safe_dump(checks, allow_unicode=True, sort_keys=False, default_flow_style=None, width=200)}---\n"
    )


def spec_of_part(spec: Spec, part: Part, standing: dict[str, str]) -> Spec:
    """A part is made to a spec of its own: its job and its features are its criteria."""
    scenarios = [it.model_dump(exclude_defaults=True) for it in spec.checks.scenarios if it.feature in part.features]
    checks = {"language": spec.checks.language, "banned_phrases": spec.checks.banned_phrases, "scenarios": scenarios}
    criteria = {"its-job": f"{part.title}. {part.job}"} | part.features
    criteria |= {name: test for name, test in spec.criteria.items() if name in standing and name != ABOUT_THE_WHOLE}
    items = "".join(f"- {name}: {' '.join(test.split())}\n" for name, test in criteria.items())
    # The digest is there so that any change to the part counts as an edit of its spec.
    return Spec.parse(f"{front_matter_of(checks)}\n<!-- {part.digest} -->\n\n## Criteria\n\n{items}", f"part {part.id}")
