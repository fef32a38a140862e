"""A tab that is left open over midnight, in Streamlit's test runner and with a stand-in for the clock."""

from datetime import datetime, timedelta
from unittest import mock
from zoneinfo import ZoneInfo

import pytest

from nightdesk.settings import Settings
from nightdesk.storage.ledger import write_events
from nightdesk.storage.rows import CallRow
from nightdesk.storage.workspace import Workspace

pytestmark = pytest.mark.slow
MIDNIGHT = datetime(2027, 2, 1, tzinfo=ZoneInfo("Asia/Tokyo"))
MINUTE = timedelta(minutes=1)


def overview():
    from nightdesk.dashboard.overview import show
    from nightdesk.dashboard.view import filtered_view
    from nightdesk.settings import Settings

    show(filtered_view(Settings(timezone="Asia/Tokyo")))


def test_an_open_tab_moves_on_to_the_new_day_and_its_old_link_does_not():
    from streamlit.testing.v1 import AppTest

    from nightdesk.dashboard import view
    from nightdesk.figures.register import Register

    def opened(**address):
        tab = AppTest.from_function(overview, default_timeout=120)
        tab.query_params.update(address)
        return tab.run()

    def spent(tab):
        assert not tab.exception
        return [it.value.replace("\\", "") for it in tab.metric if it.label.startswith("Spent")]

    call = CallRow(run_id="r", brief_id="b", edition=1, pipeline="article", model="m", ts=MIDNIGHT - MINUTE, cost_usd=2)
    write_events(Workspace("workspace"), [call.as_event()])
    settings, register = Settings(timezone="Asia/Tokyo"), Register(Workspace("workspace"))
    with mock.patch.object(view, "datetime") as clock, mock.patch.object(view, "kept_register", lambda _: register):
        clock.now = (MIDNIGHT - MINUTE).astimezone
        tab, drawn_at = opened(period="Today"), view.moment(settings)
        link = dict(tab.query_params)
        assert (spent(tab), view.moment(settings)) == (["$2.00", "$2.00"], drawn_at)

        clock.now = (MIDNIGHT + MINUTE).astimezone
        assert view.moment(settings) != drawn_at  # This is what makes an open page draw itself again.
        assert spent(tab.run()) == ["$0.00", "$0.00"]
        assert (tab.selectbox("period").value, len(tab.date_input)) == ("Today", 0)
        assert opened(**link).date_input("days").value == ((MIDNIGHT - MINUTE).date(),) * 2
