"""The ledger's queries, against pandas."""

import random
from datetime import UTC, date, datetime, timedelta
from pathlib import Path

import pandas as pd
import pytest
from pyarrow import parquet

from nightdesk import Ledger
from nightdesk.figures.sheet import as_csv
from nightdesk.storage.events import new_event
from nightdesk.storage.ledger import write_events
from nightdesk.storage.rows import CallRow
from nightdesk.storage.workspace import Workspace


def record_calls(moments, **fields):
    events = [
        new_event("call", "run", ts=f"{moment:%Y-%m-%dT%H:%M:%SZ}", cost_usd=1.0, pipeline="article", model="m")
        | fields
        for moment in moments
    ]
    write_events(Workspace("workspace"), events)


def by_day(ledger):
    return {f"{day:%Y-%m-%d}": cost for day, cost in ledger.spend().groupby("day").cost_usd.sum().items()}


def test_calls_either_side_of_midnight_in_tokyo_fall_on_two_days():
    record_calls([datetime(2027, 3, 9, 14, 59, tzinfo=UTC), datetime(2027, 3, 9, 15, 1, tzinfo=UTC)])
    assert by_day(Ledger("workspace", "Asia/Tokyo")) == {"2027-03-09": 1, "2027-03-10": 1}
    assert by_day(Ledger("workspace", "Asia/Tokyo", since=date(2027, 3, 10))) == {"2027-03-10": 1}
    assert by_day(Ledger("workspace", "Asia/Tokyo", until=date(2027, 3, 9))) == {"2027-03-09": 1}


@pytest.mark.parametrize("zone", ["America/New_York", "Australia/Lord_Howe", "Asia/Kathmandu", "America/Santiago"])
def test_days_agree_with_pandas_across_changes_of_the_clocks(zone):
    dice, start = random.Random(zone), datetime(2027, 3, 10, tzinfo=UTC)
    moments = [start + timedelta(minutes=dice.randrange(30 * 1440)) for _ in range(3000)]
    record_calls(moments)
    expected = pd.Series(moments).dt.tz_convert(zone).dt.strftime("%Y-%m-%d").value_counts().to_dict()
    assert by_day(Ledger("workspace", zone)) == expected


def test_a_filter_is_text_and_never_sql():
    now = datetime.now(UTC)
    record_calls([now])
    record_calls([now, now], pipeline="it's {calls} $limit")
    assert Ledger(pipeline="it's {calls} $limit").spend().calls.sum() == 2
    assert Ledger(pipeline="' OR ''='").spend().empty


@pytest.mark.parametrize(
    "damage", [lambda data: data[:100], lambda data: b"", lambda data: data[:8] + bytes(900) + data[908:]]
)
def test_a_damaged_file_is_named_left_out_and_never_overwritten(damage):
    days = [datetime(2027, 3, day, tzinfo=UTC) for day in (1, 2)]
    record_calls(days)
    file = Path("workspace/ledger/calls/date=2027-03-01/part-0000.parquet").resolve()
    file.write_bytes(damaged := damage(file.read_bytes()))
    record_calls(days[:1])

    assert by_day(ledger := Ledger()) == {"2027-03-01": 1, "2027-03-02": 1}
    assert ledger.damaged == [str(file)]
    assert file.read_bytes() == damaged


def test_no_cell_of_a_download_runs_as_a_formula():
    frame = pd.DataFrame({"topic": ["=1+1", " @SUM(A1)", "-2", "＝3", "plain 肘", None], "cost_usd": [-1.0] * 6})
    lines = as_csv(frame).decode("utf-8-sig").splitlines()[1:]
    assert lines == [f"{topic},-1.0" for topic in ("'=1+1", "' @SUM(A1)", "'-2", "'＝3", "plain 肘", "")]


@pytest.mark.parametrize("old_day", [0, 1])
def test_a_file_that_lacks_a_newer_column_is_read_together_with_the_rest(old_day):
    rows = [
        CallRow(ts=datetime(2027, 1, day, tzinfo=UTC), run_id="r", brief_id="b", edition=1, recipe="abc", cost_usd=1)
        for day in (1, 2)
    ]
    write_events(Workspace("workspace"), [row.as_event() for row in rows])
    old = sorted(Path("workspace/ledger/calls").rglob("*.parquet"))[old_day]
    parquet.write_table(parquet.ParquetFile(old).read().drop_columns(["recipe", "at_most_usd"]), old)

    ledger = Ledger("workspace")
    assert ledger.sql("SELECT count(*) AS calls, count(recipe) AS new FROM {calls}").to_numpy().tolist() == [[2, 1]]
    assert ledger.damaged == []
