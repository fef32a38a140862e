"""The one definition of each figure that the dashboard, `status` and the downloads show."""
