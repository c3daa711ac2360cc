"""Measures of predictive uncertainty."""
