"""A made-up month for the dashboard. It is written straight into a workspace, so that it opens in seconds."""
