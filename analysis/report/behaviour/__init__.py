"""The report on behaviour and learning models."""

from heartlock.analysis.report.behaviour.assembly import save_fit, sections

__all__ = ["save_fit", "sections"]
