"""What a metric measures, going by the general words in its name."""

import re
from dataclasses import dataclass
from functools import lru_cache
from typing import Literal

Kind = Literal["latency", "errors", "cpu", "memory", "disk", "queue", "traffic", "network", "other"]
# `client` is about the calls that a service makes, and `host` about the machine that it shares.
Side = Literal["own", "client", "host"]

SYMPTOMS = ("latency", "errors")
RESOURCES = ("cpu", "memory", "disk", "queue")

_GOOD = "availability|available|success|successful|uptime|可用|成功"
# The first that fits: "request_duration" is a latency, and "cpu_seconds" is none.
_KINDS: tuple[tuple[Kind, str], ...] = (
    ("other", "gc|limits?|quota|periods|flight|scrape|start time|(?:request|response) size"),
    ("other", "free|idle|(?:memory|mem|disk) available"),
    ("cpu", "cpu|cores|processor|throttled|throttling|处理器"),
    ("memory", "memory|mem|rss|heap|ram|内存"),
    ("disk", "disk|diskio|fs|iops|iowait|磁盘"),
    ("errors", f"errors?|errs?|5 ?xx|faults?|fail\\w*|exceptions?|timeouts?|错误|失败|{_GOOD}"),
    (
        "latency",
        r"latency|latencies|lat|duration|(?:response|resp) time|rt|delay|延迟|耗时|时延|响应时间",
    ),
    ("queue", "queue|backlog|lag|pool|saturation|connections|队列|连接"),
    ("latency", r"(?:milli|micro)?seconds (?:p ?\d+|mean|avg|max|count)"),
    ("network", "network|net|bytes|packets|rx|tx|网络"),
    (
        "traffic",
        "requests?|reqs?|rps|qps|tps|rpm|throughput|workload|traffic|calls|ops|hits|handled"
        "|responses|请求|流量",
    ),
    ("latency", r"p ?(?:50|75|9\d+)|ms"),
)
_PERCENT = "%|percent|percentage|pct|util|utili[sz]ation|ratio|fraction|率"


@dataclass(frozen=True)
class Meaning:
    """`sign` is -1 where a fall is what harms. A `share` is of a whole: of requests, of a limit.

    `seconds` is the length of a latency's unit, and `tail` marks a high percentile.
    """

    kind: Kind
    side: Side = "own"
    sign: int = 1
    share: bool = False
    seconds: float = 1
    tail: bool = False


def spaced(name: str) -> str:
    """In lower case, with a space between words however they were joined."""
    parted = re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])|(?<=[A-Za-z])(?=\d)", " ", name)
    return " ".join(re.findall(r"[a-z0-9]+|%|[^\W\x00-\x7f]+", parted.lower()))


@lru_cache(maxsize=4096)
def meaning(name: str) -> Meaning:
    text = spaced(name)

    def has(words: str) -> bool:
        return re.search(rf"(?<![a-z])(?:{words})(?![a-z])", text) is not None

    kind: Kind = next((kind for kind, words in _KINDS if has(words)), "other")
    if kind == "latency" and has("count"):
        kind = "traffic"
    is_client = has("client|outbound|outgoing|egress|upstream|客户端") and not has("5 ?xx")
    side: Side = "host" if has("node|host|machine|主机|节点") else "client" if is_client else "own"
    is_good = kind == "errors" and has(_GOOD)
    share = has(_PERCENT) or (kind == "errors" and (has("rate") or is_good))
    units = (("ms|millis|milliseconds", 1e-3), ("us|micros|microseconds", 1e-6))
    seconds = next((length for words, length in units if has(words)), 1.0)
    return Meaning(kind, side, -1 if is_good else 1, share, seconds, has(r"9\d+|max"))
