"""Trials: making them, keeping them and reading them back."""
