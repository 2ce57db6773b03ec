"""Ranks, radius, views and blending, for fitting and for serving. No scikit-learn. Internal."""
