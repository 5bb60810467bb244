"""What a question names, told by its form alone."""

import re
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import MAXYEAR, MINYEAR, datetime, timedelta
from ipaddress import ip_address

import pandas as pd

_MONTH = (
    r"(?:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?"
    r"|sep(?:t|tember)?|oct(?:ober)?|(?:nov|dec)(?:ember)?)\b\.?"
)
_CLOCK = (
    r"(?:\d{1,2}:\d\d(?::\d\d(?:\.\d+)?)?(?:\s?[ap]m\b)?|\d{1,2}\s?[ap]m\b)"
    r"(?:z\b|\s?(?:utc|gmt)?[+-]\d\d:\d\d|\s?(?:utc|gmt)[+-]\d\d?)?"
)
_DAY, _YEAR = r"\d\d?(?:st|nd|rd|th)?", r"(?:,? \d{4})?"
_DATE = rf"\d{{4}}[-/]\d\d?[-/]\d\d?|{_DAY} (?:of )?{_MONTH}{_YEAR}|{_MONTH} {_DAY}{_YEAR}"
_FLAGS = re.IGNORECASE | re.ASCII
_TIME = re.compile(
    rf"(?:\b(after|since|before|until)\s+)?(?<![\w:.])(?<![a-z]-)"
    rf"(?:({_DATE})(?:(?:t|,? at |,? )({_CLOCK}))?"
    rf"|({_CLOCK})(?: (?:utc )?on ({_DATE}))?)(?![\w:])",
    _FLAGS,
)
_UNREAD_TIME = re.compile(
    r"\b(?:yesterday|today|tonight|overnight|(?:this |in the )?(?:morning|afternoon|evening)"
    r"|(?:this|last|past) (?:\d+ )?(?:night|minute|hour|day|week|month)s?|noon|midnight|weekend"
    r"|(?:mon|tues|wednes|thurs|fri|satur|sun)day|\d\d?/\d\d?(?:/\d+)?|local time"
    r"|(?-i:[ECMP][SD]T|[CE]ES?T|[BIJK]ST))\b|昨天|今天|上周|\d+月\d+日",
    _FLAGS,
)
_LEFT_OUT = re.compile(
    r"(?:\b(?:without|excluding|except(?: for)?|ignoring|leav(?:e|ing) out)\b|排除|不含|去掉)"
    r"((?:[^,;?!.，。；？]|\.(?=\w))+)",
    _FLAGS,
)
# In this order, each taking its text out of the question.
_FORMS = {
    "guids": r"\{?([0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12})\}?",
    "hashes": r"\b(?:(?:md5|sha1|sha256)=)?([0-9a-f]{64}|[0-9a-f]{40}|[0-9a-f]{32})\b",
    "urls": r"\bhttps?://([\w.-]+)\S*",
    "paths": r"\b([a-z]:\\(?:[^\\:*?\"<>|,]+\\)*[^\\:*?\"<>|,]*?\.[a-z]\w{1,5})(?!\.?\w)",
    "addresses": r"(?<![\w.])(\d{1,3}(?:\.\d{1,3}){3}(?::\d+)?|\[[0-9a-f:]+\]:\d+"
    r"|[0-9a-f]{0,4}(?::[0-9a-f]{0,4}){2,8})(?!\.?\w)",
    "pids": r"(?:\b(?:pid|process ?id|process)|进程号?)\s*[:=#]?\s*(\d+)(?!\.?\w)",
    "users": r"((?:nt authority|[\w.-]+)\\[\w.$-]*[\w$])",
    "dotted": r"([\w-]+(?:\.[\w-]+)*(?: ?\(\d+\))?\.[a-z]\w+)",
}
_INTRODUCED = {
    "hosts": r"(?:\b(?:on|host|machine|computer|server|workstation)\s+|主机\s*)([\w-]+)",
    "users": r"(?:\b(?:user|account)\s+|用户\s*)([\w-]+)",
    "names": r"(?:\b(?:did|is|was|has) (?=[\w-]+ (?:do|doing|done|run|running"
    r"|(?:been )?(?:compromised|infected|hacked))\b)"
    r"|^(?:trace|investigate) (?=[\w-]+\W*$))([\w-]+)",
}
_AROUND = timedelta(minutes=30)


@dataclass(frozen=True)
class Moment:
    """It lasts as long as its last digit leaves open.

    `dated` is false for a time of day, and `has_year` for a day such as 4 June.
    """

    start: datetime
    length: timedelta
    dated: bool = True
    side: str = ""
    has_year: bool = True

    def on(self, day: datetime) -> "Moment":
        """With what it leaves open taken from that day."""
        if not self.dated:
            return replace(self, start=datetime.combine(day, self.start.time()))
        if self.has_year:
            return self
        years = [self.start + pd.DateOffset(year=day.year + shift) for shift in (-1, 0, 1)]
        return replace(self, start=min(years, key=lambda start: abs(start - day)))


@dataclass
class Mentions:
    """`dotted` names may be programs, files, hosts, domains or users. `words` are all the rest.

    `introduced` has the kind of those words that follow "host", "user" and the like.
    """

    guids: list[str] = field(default_factory=list)
    hashes: list[str] = field(default_factory=list)
    paths: list[str] = field(default_factory=list)
    addresses: list[str] = field(default_factory=list)
    pids: list[str] = field(default_factory=list)
    users: list[str] = field(default_factory=list)
    dotted: list[str] = field(default_factory=list)
    words: list[str] = field(default_factory=list)
    moments: list[Moment] = field(default_factory=list)
    unread: list[str] = field(default_factory=list)
    introduced: dict[str, str] = field(default_factory=dict)
    text: str = ""

    @property
    def has_entity(self) -> bool:
        return any((self.guids, self.hashes, self.paths, self.addresses, self.pids, self.dotted))


def plainly(text: str) -> str:
    """Indicators are often passed round in a form that cannot be clicked."""
    return re.sub(r"\[\.\]|\(\.\)", ".", text).replace("hxxp", "http")


def split_left_out(text: str) -> tuple[str, str]:
    """The question, and what it says to leave out."""
    return _LEFT_OUT.sub(" ", text), " , ".join(_LEFT_OUT.findall(text))


def mentions_in(text: str) -> Mentions:
    found = Mentions(text=text)
    text = re.sub(r"(\d{4})年(\d\d?)月(\d\d?)日\s*", r" \1-\2-\3 ", text)
    for match in _TIME.finditer(text):
        day, clock = match[2] or match[5], match[3] or match[4]
        try:
            found.moments.append(_moment(day, clock, (match[1] or "").lower()))
        except ValueError:
            found.unread.append(match[0])
    found.moments = _with_days(found.moments)
    text = _TIME.sub(" , ", text)
    for kind, form in _FORMS.items():
        names = list(dict.fromkeys(re.findall(form, text, _FLAGS)))
        getattr(found, "dotted" if kind == "urls" else kind).extend(names)
        text = re.sub(form, " , ", text, flags=_FLAGS)
    found.addresses += filter(is_address, found.dotted)
    found.dotted = [name for name in found.dotted if not is_address(name)]
    found.addresses = [
        name for name in found.addresses if "." in name or "]" in name or is_address(name)
    ]
    found.unread += _UNREAD_TIME.findall(text)
    found.words = list(
        dict.fromkeys(re.findall(r"\w[\w-]*", _UNREAD_TIME.sub(" ", text), re.ASCII))
    )
    for kind, form in _INTRODUCED.items():
        found.introduced |= dict.fromkeys(re.findall(form, text, _FLAGS), kind)
    return found


def period_of(moments: list[Moment]) -> tuple[datetime, datetime]:
    """A single time of day stands for the hour around it."""
    first, last = moments[0], moments[-1]
    if len(moments) > 1:
        return min(m.start for m in moments), max(m.start + m.length for m in moments)
    if first.side in ("after", "since"):
        return first.start, datetime(2200, 1, 1)
    if first.side:
        return datetime(1970, 1, 1), first.start
    if first.length >= timedelta(days=1):
        return first.start, last.start + last.length
    return first.start - _AROUND, first.start + _AROUND


def _with_days(moments: list[Moment]) -> list[Moment]:
    """In "on 4 June between 14:00 and 15:00", the day is that of the times."""
    day = next((moment for moment in moments if moment.dated), None)
    if day is None or all(moment.dated for moment in moments):
        return moments
    return [
        m if m.dated else replace(m.on(day.start), dated=True, has_year=day.has_year)
        for m in moments
        if m.length < timedelta(days=1)
    ]


def _moment(day: str | None, clock: str | None, side: str) -> Moment:
    has_year = day is None or bool(re.search(r"\d{4}", day))
    date = f"{day or '2000-01-01'} {'' if has_year else 2000}"
    time = re.sub(r"(?i) ?(?:utc|gmt)", "", clock or "")
    time = re.sub(r"(?i)^(\d+) ?(?=[ap]m)", r"\1:00", time)
    stamp = pd.Timestamp(f"{date} {time}".upper())
    start = (stamp.tz_convert(None) if stamp.tzinfo else stamp).to_pydatetime(warn=False)
    if not MINYEAR < start.year < MAXYEAR:
        raise ValueError("no room for a period around it")
    digits = re.match(r"[\d:.]*", time)
    written = digits[0] if digits else ""
    seconds = 0.001 if "." in written else {0: 86400, 1: 60}.get(written.count(":"), 1)
    return Moment(start, timedelta(seconds=seconds), day is not None, side, has_year)


def is_address(text: str) -> bool:
    with suppress(ValueError):
        return bool(ip_address(text))
    return False
