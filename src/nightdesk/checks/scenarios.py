"""Scenarios: what a user does on a page and must then see."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

Locator = Literal[
    "label",
    "text",
    "button",
    "link",
    "heading",
    "textbox",
    "checkbox",
    "radio",
    "combobox",
    "tab",
    "listitem",
    "status",
    "alert",
    "dialog",
    "row",
    "cell",
    "columnheader",
    "article",
    "img",
    "option",
    "menuitem",
    "slider",
    "spinbutton",
    "searchbox",
    "switch",
]
Verb = Literal[
    "fill",
    "click",
    "double_click",
    "hover",
    "drag",
    "upload",
    "press",
    "accept",
    "dismiss",
    "reload",
    "back",
    "open",
    "wait",
    "phone",
    "desktop",
    "expect",
    "expect_absent",
    "expect_count",
    "expect_sent",
    "expect_download",
    "expect_dialog",
    "expect_copied",
    "expect_address",
    "expect_print",
]
NEED_A_TARGET = ("fill", "click", "double_click", "hover", "drag", "upload", "expect", "expect_absent", "expect_count")
ANSWERS = ("accept", "dismiss")
WINDOWS = ("phone", "desktop")
FIELDS = ("label", "textbox", "combobox", "slider", "spinbutton", "searchbox")
# A builder reads the steps with no schema to explain them.
SPELLED_OUT = {
    "accept": "accept the native dialog",
    "dismiss": "dismiss the native dialog",
    "expect_dialog": "expect_dialog (native)",
    "phone": "phone (375 px wide)",
    "wait": "wait (seconds)",
}
MAX_STEPS = 30
KEYS = ("Enter", "Escape", "Tab", "Space", "Backspace", "Delete", "Home", "End", "PageUp", "PageDown")
ARROWS = ("ArrowUp", "ArrowDown", "ArrowLeft", "ArrowRight")
LONGEST_WAIT = 3600


def whole_numbers(text: str) -> re.Pattern[str]:
    """Matches the text anywhere, except inside a longer number: 200 is not in 10,200."""
    words = r"\s+".join(map(re.escape, text.split()))
    return re.compile(rf"(?<![\d.,](?=\d)){words}(?!(?<=\d)[.,]?\d)", re.IGNORECASE)


class Action(BaseModel):
    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True)
    do: Verb
    by: Locator = Field(default="text", description="label, text or an ARIA role")
    name: str = Field(
        default="",
        description="the label, text or accessible name; optional for a role. "
        "expect_sent: a field's label. expect_download: part of the file name",
    )
    value: str = Field(
        default="",
        description="fill: text, option, number or 2030-01-31. press: a key. wait: seconds. open: #/route or path. "
        "drag: text of where to drop, or dx,dy. upload: file name, newline, content. accept: a prompt's answer. "
        "expect: text the target contains, or checked / unchecked / disabled. expect_count: a number. "
        "Other expects: text it contains",
    )
    within: str = Field(default="", description="text of the row, card, column or dialog to look in")

    @model_validator(mode="after")
    def _runnable(self) -> Self:
        if self.do == "expect_sent" and not (self.name or self.value):
            raise ValueError("expect_sent needs a field's label or name, a value, or both")
        if self.do in NEED_A_TARGET and not self.has_target:
            raise ValueError(f"{self.do} by {self.by} needs a name")
        if self.do in ("open", "expect_address") and not self.wanted:
            raise ValueError(f"{self.do} needs an address as its value, such as #/cart")
        if self.do == "drag" and not self.value.strip():
            raise ValueError("drag needs the text of where to drop as its value, or dx,dy in pixels")
        if self.do == "upload" and not re.match(r"[^\n/\\]{1,100}\.\w{1,10}(\n|\Z)", self.value):
            raise ValueError("upload needs a file name such as rows.csv as its value, then a newline and the content")
        if self.do == "expect_count" and not self.value.isdecimal():
            raise ValueError("expect_count needs a whole number as its value")
        *modifiers, key = self.value.split("+")
        known = (key in KEYS + ARROWS or (len(key) == 1 and key.isascii())) and {*modifiers} <= {
            "Shift",
            "Control",
            "Alt",
        }
        if self.do == "press" and not known:
            raise ValueError(f"press needs a key as its value: a letter, {', '.join(KEYS + ARROWS)}")
        if self.do == "wait" and not (self.value.isdecimal() and 1 <= int(self.value) <= LONGEST_WAIT):
            raise ValueError(f"wait needs whole seconds as its value, from 1 to {LONGEST_WAIT}")
        if self.do == "fill" and self.by not in FIELDS:
            raise ValueError(f"fill finds its field by one of {', '.join(FIELDS)}")
        return self

    @property
    def has_target(self) -> bool:
        return bool(self.name) or self.by not in ("label", "text")

    @property
    def is_expectation(self) -> bool:
        """Answering a native dialog is one too, since it fails if none has opened."""
        return self.do.startswith("expect") or self.do in ANSWERS

    @property
    def wanted(self) -> str:
        """The text of a step that has no target, in whichever field it was put."""
        return self.value or self.name

    def __str__(self) -> str:
        by = f" {self.by}" if self.has_target and self.do in (*NEED_A_TARGET, "press") else ""
        name = f' "{self.name}"' if self.name else ""
        within = f' within "{self.within}"' if self.within else ""
        value = f' {"to" if self.do == "drag" else "with"} "{self.value}"' if self.value else ""
        if self.do == "upload":
            file_name, _, content = self.value.partition("\n")
            value = f' with the file "{file_name}"' + (f' holding "{content}"' if content else "")
        return f"{SPELLED_OUT.get(self.do, self.do)}{by}{name}{within}{value}".replace("\n", "\\n")


@dataclass(frozen=True)
class Attempt:
    """Steps that were tried on a page, of which the first few worked."""

    steps: Sequence[Action]
    worked: int


class Scenario(BaseModel):
    """Starts on a freshly loaded page with empty storage."""

    model_config = ConfigDict(extra="forbid")
    name: str
    feature: str = Field(default="", description="the id of the feature that it proves")
    steps: list[Action] = Field(max_length=MAX_STEPS)

    @model_validator(mode="after")
    def _can_fail(self) -> Self:
        if not any(step.is_expectation for step in self.steps):
            raise ValueError(f"scenario {self.name!r} expects nothing, so it could never fail")
        return self
