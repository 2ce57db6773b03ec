"""Scoring files and folders of any size."""
