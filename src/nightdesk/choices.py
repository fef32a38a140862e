"""The names that settings and flags choose among. Apart from both, so that --help need not import pydantic."""

from typing import Literal

Site = Literal["hugo", "jekyll", "astro", "zenn", "wordpress", "folder"]

Role = Literal["planner", "builder", "fixer", "evaluator"]  # the fixer is the builder when it revises
ROLES: tuple[Role, ...] = "planner", "builder", "fixer", "evaluator"
Effort = Literal["least", "minimal", "low", "medium", "high", "xhigh", "max"]  # "least" is the lowest that a model has

# A level of the ladder picks one of each.
Tier = Literal["mid", "cheap"]
Thinking = Literal["deep", "least"]

Saving = Literal["cheap model", "least effort"]  # how the first try at a fix is made for less
