"""A study: a folder with a ``study.toml``, and the data recorded under it."""

from heartlock.study.folder import Study, create_study, find_study, settings_near
from heartlock.study.settings import StudySettings

__all__ = ["Study", "StudySettings", "create_study", "find_study", "settings_near"]
