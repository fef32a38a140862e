"""Comparing recipes on the same briefs."""
