import pytest

from heartlock.errors import HeartlockError
from heartlock.settings import Settings, departures
from heartlock.study import StudySettings, create_study, find_study


def edited(tmp_path, old, new, encoding="utf-8"):
    file = create_study(tmp_path).file
    text = file.read_text(encoding="utf-8")
    assert old in text
    file.write_text(text.replace(old, new, 1), encoding=encoding, newline="\r\n")
    return tmp_path


def test_a_new_study_reads_back_as_the_defaults_from_any_folder_within(tmp_path):
    create_study(tmp_path / "mon étude")
    (tmp_path / "mon étude" / "bids").mkdir()
    assert find_study(tmp_path / "mon étude" / "bids").settings == StudySettings()


def test_every_setting_is_described():
    def undescribed(settings):
        for name, field in type(settings).model_fields.items():
            if isinstance(value := getattr(settings, name), Settings):
                yield from undescribed(value)
            elif not field.description:
                yield name

    assert list(undescribed(StudySettings())) == []


def test_a_file_saved_by_notepad_gives_its_departures(tmp_path):
    study = find_study(edited(tmp_path, "systole_s = 0.3", "systole_s = 0.35", "utf-8-sig"))
    assert list(departures(study.settings)) == [("cardiac.systole_s", 0.35, 0.3)]


@pytest.mark.parametrize(
    ("new", "words"),
    [
        ("sistole_s = 0.3", "cardiac.sistole_s: no such setting"),
        ("systole_s = 300", "cardiac.systole_s: .*0.6"),
        ("systole_s = nan", "cardiac.systole_s"),
        ("systole_s = true", "cardiac.systole_s"),
        ("systole_s = 0,3", r"line \d+"),
    ],
)
def test_a_misspelt_key_or_impossible_value_is_refused_by_name(tmp_path, new, words):
    with pytest.raises(HeartlockError, match=words):
        find_study(edited(tmp_path, "systole_s = 0.3", new))


def test_a_study_is_never_overwritten_and_a_missing_one_is_explained(tmp_path):
    with pytest.raises(HeartlockError, match="heartlock init"):
        find_study(tmp_path)
    create_study(tmp_path)
    with pytest.raises(HeartlockError, match="exists already"):
        create_study(tmp_path)
