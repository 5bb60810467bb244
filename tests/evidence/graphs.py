"""Made-up evidence graphs, as a snapshot holds them."""

import random

from relay import CHINESE, GUID, HOSTILE, PATH

TYPES = ["process", "process", "process", "file", "ip", "host", "user", "domain", "gadget"]
NAMES = ["powershell.exe", "svchost.exe", "10.20.30.41", PATH, GUID, CHINESE, HOSTILE, "cmd.exe"]


def entity(id, state="found", type="account", name=None, **more):
    return {"id": id, "type": type, "name": name or id, "state": state, **more}


def link(source, target, main=False, label="", weight=1):
    ends = {"source": source, "target": target}
    return ends | {"type": "transfer", "label": label, "weight": weight, "main": main}


def graph(entities, links, events=()):
    counts = {"links_left_out": 0, "events_left_out": 0, "row_level": True}
    parts = {"entities": entities, "links": links, "events": list(events)}
    return parts | {"colors": {}, "shapes": {}} | counts


def ring(size):
    ids = [f"A{n:04}" for n in range(size)]
    entities = [entity(id, "path" if n else "start") for n, id in enumerate(ids)]
    links = [link(id, ids[(n + 1) % size], True, "9.5K ×3") for n, id in enumerate(ids)]
    events = [
        {"time": 3 * n, "entity": id, "type": "account", "text": f"{id} paid 9,500", "lane": ""}
        for n, id in enumerate(ids)
    ]
    return graph(entities, links, events)


def tangle(size, seed=0, extra=0.25):
    """A tree with a main path of 8, and `extra` links for each node, which close cycles."""
    draw = random.Random(seed)
    ids = [f"{GUID[:-6]}{n:05}}}" for n in range(size)]
    states = ["culprit", *["path"] * 6, "start", *draw.choices(["found", "background"], k=size)]
    facts = {f"property {n}": PATH * 3 for n in range(8)}
    entities = [
        entity(id, state, draw.choice(TYPES), draw.choice(NAMES), properties=facts)
        for id, state in zip(ids, states, strict=False)
    ]
    links = [
        link(ids[n - 1 if n < 8 else draw.randrange(n)], ids[n], n < 8) for n in range(1, size)
    ]
    links += [link(draw.choice(ids), draw.choice(ids)) for _ in range(int(size * extra))]
    events = [
        {
            "time": f"2024-03-01T{9 + n // 3600:02}:{n // 60 % 60:02}:{n % 60:02}",
            "entity": e["id"],
            "type": e["type"],
            "text": f"{e['name']} was started",
            "lane": f"WS0{n // 9}",
        }
        for n, e in enumerate(entities)
    ]
    return graph(entities, links, events)
