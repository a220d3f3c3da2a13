"""The official BIDS validator."""

import json
import os
import subprocess
import sys
from pathlib import Path


def bids_issues(root):
    """Every error and warning, as (severity, code, detail, location)."""
    result = subprocess.run(
        [Path(sys.executable).with_name("bids-validator-deno"), str(root), "--format", "json"],
        capture_output=True,
        text=True,
        env={**os.environ, "DENO_NO_UPDATE_CHECK": "1"},
    )
    assert result.stdout, result.stderr
    return [
        (i["severity"], i["code"], i.get("subCode") or i.get("issueMessage"), i.get("location"))
        for i in json.loads(result.stdout)["issues"]["issues"]
    ]
