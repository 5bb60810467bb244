"""What a good analyst says about the flights table."""

import pytest
from tables import causes, flights

import agentgraph_lab as agl


def test_februarys_cancellations_come_down_to_two_days():
    question = "Why were more flights cancelled in February?"
    inv = agl.investigate(question, {"flights": flights()})
    assert "rows where `dep_time` is missing" in inv.pending.choices
    inv.reply("rows where `dep_time` is missing")
    assert inv.findings.loc[0, ["baseline", "current"]].tolist() == [521, 1261]
    (cause,) = causes(inv).to_dict("records")
    assert (cause["subject"], cause["current"]) == ({"days": ["2013-02-08", "2013-02-09"]}, 865)
    rest = inv.findings.set_index("label").loc["everything else"]
    assert rest.current - rest.baseline == pytest.approx(rest.contribution)
    assert rest.baseline + cause["baseline"] == pytest.approx(521)
    assert "1.7% against 1.9%" in inv.answer
    assert "quality" not in inv.answer
    later = agl.investigate("Why were fewer flights cancelled in April?", {"flights": flights()})
    assert later.status == "done"


def test_junes_delays_come_down_to_six_days_and_the_tail():
    inv = agl.investigate(
        "Why did the average departure delay rise in June?", {"flights": flights()}
    )
    (cause,) = causes(inv).to_dict("records")
    assert cause["subject"] == {"days": [f"2013-06-{day}" for day in (24, 25, 26, 27, 28, 30)]}
    assert cause["contribution"] / inv.findings.contribution[0] == pytest.approx(0.74, abs=0.005)
    for words in ("from 13.0 to 20.8", "tail grew while the median held", "38,444"):
        assert words in inv.answer
