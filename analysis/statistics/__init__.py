"""Tests across participants, and mixed models."""
