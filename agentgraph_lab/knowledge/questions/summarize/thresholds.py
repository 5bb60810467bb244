"""Reads conditions on whole groups, and further metrics beside the first."""

from agentgraph_lab.chain import Question, Sentence, say
from agentgraph_lab.knowledge.questions.summarize.phrasing import is_quantity
from agentgraph_lab.knowledge.reading import comparisons, labels, trees
from agentgraph_lab.knowledge.reading import vocabulary as english
from agentgraph_lab.knowledge.reading.aggregates import Metric
from agentgraph_lab.knowledge.reading.context import Reading
from agentgraph_lab.knowledge.reading.subject import named_metric
from agentgraph_lab.knowledge.reading.words import Term, Words, either, joined, use

_STATISTIC = either(english.among("average avg mean median total sum max maximum min minimum"))
_ITEM = rf"(?:{_STATISTIC}|highest|lowest|number|count)(?: of)?(?: NAME| total)?"
_LIST = r"NAME(?: , NAME)*(?: ,)? and NAME"


def _metric(reading: Reading, terms: list[Term]) -> Metric | None:
    rows = labels.row_noun(reading.table)
    text = " ".join(rows if term.key == "rows" else term.text for term in terms)
    return named_metric(reading, text, next(iter(reading.table.times), None))


def take_having(reading: Reading) -> tuple[trees.Tree, Metric] | None:
    """Reads "with at least 100 orders" and "an average delay over 15"; also what is bounded."""
    words = reading.words
    for hit in words.scan(rf"{comparisons.BOUNDS} (?P<what>NAME)"):
        noun = hit.terms("what")[0]
        if noun.rows and not hit["unit"] and (metric := _metric(reading, [noun])):
            hit.take()
            return comparisons.bounded(metric.tree.copy(), hit), metric
    figure = rf"(?P<what>{_STATISTIC} (?:NAME )?(?:NAME|total))(?: (?:is|was|of))? "
    for hit in words.scan(figure + comparisons.BOUNDS):
        terms = hit.terms("what")
        plain = hit["unit"] in ("", "minutes") and is_quantity(reading, terms[-1])
        if plain and (metric := _metric(reading, terms)):
            hit.take()
            return comparisons.bounded(metric.tree.copy(), hit), metric
    return None


def take_others(reading: Reading) -> list[Metric]:
    """In "minimum, average and maximum delay", all but the first."""
    words = reading.words
    hit = next(words.scan(rf"{_ITEM}(?: (?:, and|,|and) (?:the )?{_ITEM})+"), None)
    if hit is None:
        return _take_listed(reading)
    items: list[list[Term]] = [[]]
    for term in hit.terms():
        if term.key in (",", "and"):
            items.append([])
        elif term.key != "the":
            items[-1].append(term)
    items = [item for item in items if item]
    last = items[-1][-1]
    if last.rows and is_quantity(reading, words.after(last)):
        last = words.after(last)
        items[-1].append(last)
    shared = [last] if last.named or last.columns else []

    def is_bare(item: list[Term]) -> bool:
        return len(item) == 1 and item[0].key not in ("number", "count")

    found = [_metric(reading, item + shared * is_bare(item)) for item in items[1:]]
    kept = shared * is_bare(items[0])
    use(*(term for item in items[1:] for term in item if term not in kept))
    return [metric for metric in found if metric]


def _take_listed(reading: Reading) -> list[Metric]:
    """In "average cost and revenue" the first word holds for both."""
    words = reading.words
    for hit in words.scan(rf"^(?:(?!NAME|USED)\S+ )*?(?P<how>{_STATISTIC} )?(?P<all>{_LIST})"):
        listed, ahead = [t for t in hit.terms("all") if t.named], hit.terms()
        tested = any(Words(words[len(ahead) :]).scan(rf"^(?:is |of )?(?:{comparisons.BOUNDS}|=)"))
        paired = any(term.key in english.RATES | {"between"} for term in ahead)
        if all(t.label or is_quantity(reading, t) for t in listed) and not (tested or paired):
            found = [_metric(reading, [*hit.terms("how"), term]) for term in listed[1:]]
            use(*hit.terms("all")[1:])
            return [metric for metric in found if metric]
    return []


def refuse_nested(reading: Reading, terms: list[Term]) -> None:
    text = say("summary.nested", phrase=joined(terms).text)
    reading.questions.insert(0, _unanswerable("nested", text))


def refuse_counted_groups(reading: Reading) -> None:
    """To count customers with more than 10 orders, each customer's orders are counted first."""
    for hit in reading.words.scan(rf"{comparisons.BOUNDS} NAME"):
        noun = hit.terms()[-1]
        if noun.rows and not (hit["unit"] or is_quantity(reading, noun)):
            refuse_nested(reading, hit.terms())


def refuse_future(reading: Reading) -> None:
    cue = "will|predict|forecast(?= the| next| NAME)|next(?= day| week| month| quarter| year)"
    for hit in reading.words.scan(f"{cue}|tomorrow|going to be", spelled=True):
        reading.questions.insert(0, _unanswerable("future", say("summary.future", word=hit[0])))


def _unanswerable(key: str, text: Sentence) -> Question:
    return Question(key, text, outcome="unanswerable")
