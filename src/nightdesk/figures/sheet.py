"""A table as a file that a spreadsheet program reads rightly."""

import pandas as pd

FORMULA_START = r"^(?=\s*[=+\-@＝＋－＠]|[\t\r])"


def as_csv(frame: pd.DataFrame) -> bytes:
    """An apostrophe keeps a cell from running. The byte order mark tells Excel that it is UTF-8.

    Times are the local ones, with no zone or fraction of a second, either of which would make them open as text.
    """
    texts = frame.select_dtypes(["object", "str"])
    inert = {name: texts[name].astype("string[python]").replace(FORMULA_START, "'", regex=True) for name in texts}
    times = {name: frame[name].dt.tz_localize(None).dt.floor("s") for name in frame.select_dtypes("datetimetz")}
    return frame.assign(**inert, **times).to_csv(index=False).encode("utf-8-sig")  # type: ignore[arg-type]
