version: 1
description: Synthetic data. A simulated day of Sysmon events in a small company, with one intrusion; no real host or person is in it.
sources:
  sysmon: data/sysmon.jsonl.gz
