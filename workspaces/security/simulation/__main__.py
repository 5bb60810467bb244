"""`python -m simulation`, in the workspace's folder, writes its data again."""

import json
from pathlib import Path

from . import alert_on, simulate

SEED = 3
folder = Path(__file__).parent.parent
day = simulate(SEED)
day.write(folder / "data" / "sysmon.jsonl.gz")
assert day.intrusion
planted = {
    "seed": SEED,
    "question": alert_on(day.intrusion.members[-1]),
    "false_alarm": alert_on(next(p for p in reversed(day.look_alikes) if "check.bat" in p.command)),
    "server": day.intrusion.server,
    "origin": day.intrusion.origin.guid,
    "members": [process.guid for process in day.intrusion.members],
}
(folder / "scenario.json").write_text(json.dumps(planted, indent=1) + "\n")
