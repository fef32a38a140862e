"""What `streamlit run` starts: the app, and beside it the route that serves a page for review."""

from pathlib import Path

import streamlit as st

from nightdesk.dashboard.frames import ROUTES

app = st.App(Path(__file__).with_name("app.py"), routes=ROUTES)
