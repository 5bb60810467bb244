"""Names of tables and columns."""

import re
from collections.abc import Iterable


def vocabulary(text: str) -> frozenset[str]:
    return frozenset(form for word in text.split() for form in (word, f"{word}s"))


# Things that are added up or averaged.
QUANTITIES = vocabulary(
    "amount amt balance budget cnt cost count delay discount distance duration expense fare fee "
    "forecast income latency length margin pct percent price profit qty quantity rate ratio "
    "revenue salary sale score share size spend sum tax tip total avg mean value volume weight "
    "actual expected predicted target"
)
_CHINESE_QUANTITIES = ("额", "量", "数", "价", "率", "费", "收入", "成本", "利润")
_COUNT_PREFIXES = ("n", "num", "nb", "number", "no")
_TIME_WORDS = vocabulary("year yr month day date week quarter hour minute time period")
_FEW_CODES = 20
_CODE_ENDINGS = frozenset(
    "id uuid guid key code cd no nr num nbr number zip zipcode postcode postal "  # noqa: SIM905
    "phone sku ean upc isbn fips version".split()
)
_CHINESE_CODE_ENDINGS = ("号", "码")


def words(name: str) -> list[str]:
    """The lower-case words of `orderDate`, `order_date` or `Order Date`."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})", " ", name)
    return re.findall(r"[^\W\d_]+", spaced.lower())


def names_a_code(name: str) -> bool:
    """Whether digits under this name label something, as in `store_id` or `Invoice #`."""
    if name.rstrip().endswith(("#", *_CHINESE_CODE_ENDINGS)):
        return True
    parts = words(name)
    return bool(parts) and (parts[-1] in _CODE_ENDINGS or parts[0] == "id")


def names_a_quantity(name: str) -> bool:
    parts = words(name)
    if name.endswith(_CHINESE_QUANTITIES) or name.startswith("#"):
        return True
    if len(parts) > 1 and (parts[0] in _COUNT_PREFIXES or "per" in parts):
        return True
    return bool(parts) and parts[-1] in QUANTITIES


def names_a_time(name: str) -> bool:
    return not _TIME_WORDS.isdisjoint(words(name)[-1:])


def may_be_coded(name: str, distinct: int, rows: int) -> bool:
    """Whether a few whole numbers that keep recurring could be labels. Plurals are counts."""
    parts = words(name)
    counts = names_a_quantity(name) or (bool(parts) and parts[-1].endswith("s"))
    recur = distinct <= _FEW_CODES and rows >= 1.5 * distinct
    return recur and not counts and not _TIME_WORDS.intersection(parts)


def plain_identifier(text: str) -> str:
    """`Sales 2024-03` becomes `sales_2024_03`."""
    name = re.sub(r"\W+", "_", text).strip("_").lower() or "data"
    return f"t_{name}" if name[0].isdigit() else name


def unique_names(names: Iterable[str]) -> list[str]:
    """Number the names that repeat. SQL ignores case, so `a` repeats `A`."""
    wanted = [name or f"column_{place}" for place, name in enumerate(names, 1)]
    reserved = {name.lower() for name in wanted}
    chosen: dict[str, str] = {}
    for name in wanted:
        candidate, number = name, 1
        while candidate.lower() in (chosen if number == 1 else reserved | chosen.keys()):
            number += 1
            candidate = f"{name}_{number}"
        chosen[candidate.lower()] = candidate
    return list(chosen.values())


def renaming_notes(before: Iterable[str], after: Iterable[str]) -> list[str]:
    return [
        f"Column {old} repeats an earlier column's name, so it is called {new}."
        for old, new in zip(before, after, strict=True)
        if old and old != new
    ]
