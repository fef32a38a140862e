"""Times one click in the dashboard of the project in this folder, for interfaces.py.

python clicking.py PAGE BUTTON_PATTERN TEXT

Before the click, every piece on offer is chosen, and the text is added to every box.
"""

import json
import logging
import re
import sys
from dataclasses import asdict
from importlib.resources import files
from unittest import mock

import streamlit
from ledger_queries import timed
from streamlit.testing.v1 import AppTest


def click(title: str, button: str, text: str) -> None:
    app, page = AppTest.from_file(str(files("nightdesk.dashboard") / "app.py"), default_timeout=600), streamlit.Page
    app.query_params.update({"reading": "Edit"} if button == "Save" else {})
    with mock.patch.object(streamlit, "Page", lambda show, **it: page(show, **it, default=it["title"] == title)):
        app.run()
        if re.search(r"all|\\d", button):
            for choice in app.multiselect:
                choice.set_value([label.rpartition("(")[2].removesuffix(")") for label in choice.options])
            app.run()
        for box in [*app.text_input, *app.text_area]:
            box.set_value(f"{box.value}{text}")
        taken = timed(next(it for it in app.button if re.fullmatch(button, it.label)).click().run)
    assert not app.exception and not app.error, (app.exception, app.error)
    print(json.dumps(asdict(taken)))


if __name__ == "__main__":
    logging.disable(logging.WARNING)
    click(*sys.argv[1:])
