"""Small synthetic tables of each kind, and texts that are nearly questions about them."""

import ast
import re
from functools import cache
from pathlib import Path
from random import Random

import numpy as np
import pandas as pd
import small_bank
import tables
from robustness.seeds import TIMES

import agentgraph_lab

QUESTIONS = {
    "plain": """Why did revenue fall in March compared with February 2024?
        Why was the average revenue per order lower last week in the West except web?
        Top 3 products by total revenue between 1 Feb and 15 March
        How many orders over 100 were there in each region per month?
        What share of orders are returned where units is at least 2?
        Compare median revenue in West and East
        Is web higher than store on weekends after 5 pm?
        What drives returned?
        How has revenue changed by week since January?
        What if units rise 10% and revenue falls by 5 in the North?
        What stands out in the last 30 days?
        Which region grew the most from Q1 2023 to Q1 2024?
        为什么3月份West的收入比上个月下降了？
        按地区统计2024年第一季度收入最高的前三名
        如果收入增加百分之十会怎样？
        最近七天每天的平均收入趋势如何""",
    "transfers": """Where did the money from A100 go?
        Who got money from A100 within 3 days?
        Who paid A101 more than 5,000 between 1 February and 2024-02-20?
        Are there cycles of at most 5 hops over $8k in February?
        Which accounts split payments just under 10000?
        Trace the funds from A100 to A103 in the last 2 weeks
        Shortest path from A100 to A102
        Top 5 most central accounts within 2 steps of A100
        A100的钱在三天内流向了哪里？
        有没有超过五千元的循环转账""",
    "processes": """What did cmd.exe do on WEB1?
        What happened on WEB1 after 09:00?
        Trace 198.51.100.20 port 4444
        Where did tool.exe come from between 08:00 and 10:30 yesterday?
        How many processes did ann start on each host?
        Is anything suspicious in the last 2 hours?
        Who wrote C:\\ProgramData\\tool.exe with pid 4012?
        WEB1上的cmd.exe在九点之后做了什么？""",
    "metrics": """Why did checkout latency spike at 01:00?
        Why is payments failing since 00:50 UTC?
        What went wrong between 00:55 and 01:10 yesterday?
        Which services were slow in the last 15 minutes?
        Did the deploy of api cause the p99 errors 10 minutes ago?
        What depends on payments?
        为什么checkout在凌晨1点延迟升高？""",
}
CUES = """why what which who how when if not no and or but except without only than versus vs per by
    of in on at from to since until before after between over under above below within last next
    this previous same first top bottom most least each every all any both average total count
    distinct median percentile rate share ratio rise fall double half twice percent times day week
    month quarter year hour minute ago today yesterday weekend Monday May March Q4 H1 FY24 YTD noon
    null missing is was , . ? ( ) ' " % $ - / : = < >= != 为什么 多少 哪个 如果 的 和 比 不 除了 每
    前 后 到 最 上 去年 本月 同比 环比 季度 周 天 点 半 倍 成 万 超过 以上 平均 增长 下降 第"""
FIGURES = """0 00 1 -1 2 13 31 32 60 99 100 366 1000 0000 0001 1677 2024 2263 9999 10000 0.0 .5 1.5
    1,5 1,000 1.2.3 1e9 1e999 nan inf 0% 100% -100% 1000000% 5k 0x 1/0 3/4 0th 31st 99th p0 p100
    99999999999 99999999999999999999999999 ² ½ ① ٣ \uff13 5-3 24:00 25:61 00:00 23:59:60 0am 13pm
    2024-02-30 2023-02-29 2024-13 2024-00-00 0001-01-01 9999-12-31 2024-W54 31/02/2024 2/29 20240301
    2024-03-01T10:00+99:00 Q0 Q5 zero million 999.1.1.1 :: 零 \u3007 两 十 万万 一百亿 十三月
    0月 2月30日 9999年 二十五点 百分之零 第0周"""
CUES, FIGURES = CUES.split(), FIGURES.split()
EXTREMES = [
    *("on 9999-12-31", "at 0001-01-01 00:00", "since 0001-01-01", "in December 9999", "on 30 Feb"),
    *("in the last 99999999999 days", "in the last 5000 years", "in the last 0 minutes"),
    *("99999999999 minutes ago", "within 99999999999999999999 hops", "top 0", f"over {'9' * 400}"),
]
_PIECE = re.compile(r"[!-~]+|\S{1,2}")
_SCRIPTS = [(0, 0x7F), (0x80, 0x24F), (0x300, 0x6FF), (0x2000, 0x33FF), (0x4E00, 0x9FFF)]
_SCRIPTS += [(0xD7F0, 0xD810), (0xFB00, 0xFFFF), (0x1D400, 0x1F6FF)]


def plain():
    table = tables.steady_orders(per_day=3, start="2023-12-01")
    random = np.random.default_rng(0)
    return table.assign(
        order_date=table.order_date + pd.to_timedelta(random.integers(0, 24, len(table)), "h"),
        units=random.integers(0, 5, len(table)),
        returned=random.random(len(table)) < 0.2,
    )


def transfers():
    return small_bank.bank(*small_bank.CYCLE).iloc[np.r_[:300, -5:0]]


def processes():
    from sysmon_days import simulation

    log = simulation.log.Log(Random(3))
    host = simulation.log.Host(log, "WEB1", "192.0.2.1", "ann", 0)
    shell = host.running["explorer"].start(60, "cmd.exe", "/c fetch")
    shell.start(80, shell.write(70, "C:\\ProgramData\\tool.exe")).connect(90, "198.51.100.20", 4444)
    return pd.DataFrame(log.records)


def metrics():
    times = pd.date_range("2024-03-01", periods=80, freq="min")
    levels = [times, ["checkout", "payments", "api"], ["latency_ms", "error_rate", "cpu"]]
    table = pd.MultiIndex.from_product(levels, names=["time", "service", "metric"]).to_frame(False)
    slow = (table.time >= times[60]) & (table.service != "api")
    table["value"] = np.random.default_rng(0).normal(50, 1, len(table)) + 40 * slow
    calls = pd.DataFrame({"caller": ["api", "checkout"], "callee": ["checkout", "payments"]})
    return {"metrics": table, "calls": calls}


DATA = {"plain": plain, "transfers": transfers, "processes": processes, "metrics": metrics}


def questions(kind):
    return [line.strip() for line in QUESTIONS[kind].splitlines()]


@cache
def cues():
    """A wider search takes every word in the readers' code, which changes with each edit of it."""
    if TIMES == 1:
        return CUES
    folder, words = Path(agentgraph_lab.__file__).parent / "knowledge", set()
    for name in ("reading", "questions", "scenario"):
        for path in (folder / name).rglob("*.py"):
            for node in ast.walk(ast.parse(path.read_text("utf-8"))):
                if isinstance(node, ast.Constant) and not str(node.value).rstrip().endswith("."):
                    words.update(re.findall(r"[^\W\d_]{2,}", str(node.value)))
    for path in folder.rglob("*.yaml"):
        words.update(re.findall("[\u4e00-\u9fff]+", path.read_text("utf-8")))
    return CUES * (len(words) // len(CUES)) + sorted(words)


def noise(random):
    return "".join(
        chr(random.randint(*random.choice(_SCRIPTS))) for _ in range(random.randint(1, 6))
    )


def nearly_a_question(kind, random):
    """A good question after a few slips: other figures, other cues, cuts and splices."""
    words = _PIECE.findall(random.choice(questions(kind)))
    for _ in range(random.choice([1, 1, 2, 3, 6])):
        place, slip = random.randint(0, len(words)), random.random()
        numbers = [n for n, word in enumerate(words) if re.match(r"\$?\d", word)]
        if slip < 0.25 and numbers:
            words[random.choice(numbers)] = random.choice(FIGURES)
        elif slip < 0.4:
            words[place:place] = [random.choice(x) for x in (cues(), FIGURES, cues())]
        elif slip < 0.65:
            words[place : place + random.randint(0, 1)] = [random.choice(cues())]
        elif slip < 0.8:
            other = _PIECE.findall(random.choice(questions(random.choice([kind, "plain"]))))
            words[place:place] = other[random.randrange(len(other)) :][: random.randint(1, 6)]
        elif slip < 0.92:
            del words[place : place + random.randint(1, 8)]
        else:
            words[place : place + random.choice([0, 99])] = [noise(random)]
    return re.sub(r"(?<![!-~]) | (?![!-~])", "", " ".join(words))
