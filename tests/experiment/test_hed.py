import io
import json

import pytest

from heartlock.online.dataset.events import events_sidecar
from support.playing import make_task, run


@pytest.mark.parametrize("name", ["weather", "coins"])
def test_the_tags_are_valid_hed_alone_and_joined_on_each_row(name):
    from hed import Sidecar, TabularInput, load_schema_version

    short = {"weather": {"blocks": 4, "trials_per_block": 2}, "coins": {"trials": 20}}
    played = run(make_task(name, **short), "careless")
    events = played.events.rename(columns={"time": "onset"}).sort_values("onset").convert_dtypes()
    described = events_sidecar(events.columns, played.task.declaration)
    assert described["trial_type"]["HED"].keys() == described["trial_type"]["Levels"].keys()
    sidecar, schema = Sidecar(io.StringIO(json.dumps(described))), load_schema_version("8.4.0")
    table = io.StringIO(events.to_csv(sep="\t", index=False, na_rep="n/a"))
    issues = sidecar.validate(schema) + TabularInput(table, sidecar, "events.tsv").validate(schema)
    assert [issue["message"] for issue in issues] == []
