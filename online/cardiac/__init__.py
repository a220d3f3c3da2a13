"""Beats, T-wave ends, quality and phase: arrays in, values out."""
