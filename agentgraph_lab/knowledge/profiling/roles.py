"""What a column is for, judged by its values and by words that any table might use."""

from statistics import fmean

from agentgraph_lab.knowledge.domain import Role
from agentgraph_lab.knowledge.profiling.column_facts import NEARLY_UNIQUE, Facts
from agentgraph_lab.knowledge.reading.chinese.lexicon import gloss
from agentgraph_lab.sources.names import (
    QUANTITIES,
    names_a_code,
    names_a_quantity,
    vocabulary,
    words,
)

# Things that are numbered. Only the singular counts: `store` is a label, `stores` a count.
_LABELS = frozenset(
    "account acct area band batch branch brand bucket campaign carrier category channel "  # noqa: SIM905
    "class client cluster cohort country county customer day dayofweek department dept device "
    "district division dow employee flight floor gate gender grade group hour item lane level "
    "line location machine market merchant minute mode model month node phase plant platform "
    "port priority product quarter rank rating region room route segment seller severity sex "
    "shard shift shop site source stage stars state station status store supplier team terminal "
    "tier type user variant vendor version ward warehouse week weekday year zone".split()
)
# A first word that makes a quantity of such a label: `stock_level`, `sales_month`.
_MEASURED = QUANTITIES - {"price", "tax"} | {"stock", "inventory", "wait"}
_CALENDAR = ("year", "week", "day", "hour", "minute")
_RECORDS = frozenset(("order", "invoice", "ticket", "transaction", "row", "index", "unnamed"))
_PROSE = vocabulary("comment description note message summary text review remark body feedback")

# Below this many rows, a column without repeats may just be a list of segments.
_SMALL_TABLE = 50
_PROSE_WORDS = 5
_PROSE_LENGTH = 80


def is_flag(facts: Facts) -> bool:
    if facts.type == "boolean":
        return True
    # `no_show` denies something, while `no_of_items` counts.
    parts = words(facts.name)
    denies = len(parts) == 2 and parts[0] == "no" and not parts[1].endswith("s")
    counts = names_a_quantity(facts.name) and not denies
    return facts.is_whole_within(0, 1) and facts.distinct == 2 and not counts


def role_of(facts: Facts) -> Role:
    """The role apart from time axes, which `time_axes` finds."""
    if facts.type in ("date", "timestamp"):
        return "time"
    if facts.type == "other":
        return "other"
    if is_flag(facts):
        return "dimension"
    return _number_role(facts) if facts.is_number else _text_role(facts)


def _is_unique(facts: Facts) -> bool:
    return facts.present > 1 and facts.distinct >= NEARLY_UNIQUE * facts.present


def _number_role(facts: Facts) -> Role:
    if not facts.is_whole or names_a_quantity(facts.name):
        return "measure"
    parts = list(gloss(facts.name) or words(facts.name))
    last = parts[-1] if parts else ""
    is_large = facts.present >= _SMALL_TABLE
    if names_a_code(facts.name) or last in _RECORDS | {"id"} or _ends_in_id(facts):
        names_rows = is_large or parts == ["id"] or bool(_RECORDS & set(parts))
        return "id" if _is_unique(facts) and names_rows else "dimension"
    if last in _LABELS and not (len(parts) > 1 and parts[0] in _MEASURED):
        return "id" if _is_unique(facts) and is_large and last not in _CALENDAR else "dimension"
    counts_up = facts.maximum - facts.minimum + 1 == facts.distinct == facts.present
    return "id" if counts_up and is_large and not last.endswith("s") else "measure"


def _ends_in_id(facts: Facts) -> bool:
    """`userid` and `storeno`, but not `paid` or `bid`."""
    name = facts.name.lower()
    stems = (name.removesuffix(end) for end in ("id", "no", "num", "code", "key", "number"))
    return any(stem != name and stem in _LABELS | _RECORDS for stem in stems)


def _text_role(facts: Facts) -> Role:
    sample = [str(value) for value in list(facts.counts)[:200]]
    if not sample:
        return "dimension"
    parts = words(facts.name)
    word_count = fmean(len(text.split()) for text in sample)
    is_long = word_count >= _PROSE_WORDS or fmean(map(len, sample)) >= _PROSE_LENGTH
    names_prose = bool(parts) and parts[-1] in _PROSE
    is_varied = facts.distinct > _SMALL_TABLE or 2 * facts.distinct > facts.present
    if is_varied and (is_long or (names_prose and word_count >= 2)):
        return "text"
    names_rows = parts in (["id"], ["uuid"]) or (names_a_code(facts.name) and _RECORDS & set(parts))
    if _is_unique(facts) and (names_rows or facts.present >= _SMALL_TABLE):
        # One row for each country or product is a list of segments too.
        lists_segments = facts.complete and bool(parts) and parts[-1] in _LABELS
        return "dimension" if lists_segments else "id"
    return "dimension"
