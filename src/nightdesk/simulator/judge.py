"""A simulated judge for comparisons. It can't read, so it looks at each page once and prefers neither."""

import json

from nightdesk.simulator.exchange import Answer, Seen

NO_OPINION = {"defects_in_a": [], "defects_in_b": [], "reason": "A simulated ruling.", "preferred": "neither"}


def rule(seen: Seen) -> Answer:
    if (pages := [tool for tool in seen.tools if tool.startswith("use_page")]) and not seen.calls:
        return Answer(calls=[(tool, {"steps": []}) for tool in pages])
    return Answer(json.dumps(NO_OPINION))
