"""Which pattern a question calls for."""

from contextlib import suppress
from dataclasses import replace

from agentgraph_lab.chain import Goal, Question, say
from agentgraph_lab.chain.pattern import Pattern
from agentgraph_lab.errors import InputError
from agentgraph_lab.knowledge.questions import READERS
from agentgraph_lab.knowledge.reading.asked import Asked
from agentgraph_lab.knowledge.reading.chinese.asking import read_in_any_language
from agentgraph_lab.knowledge.reading.context import Reading
from agentgraph_lab.knowledge.reading.draft import begin
from agentgraph_lab.knowledge.reading.intent import asks_about_change, read_premise
from agentgraph_lab.knowledge.reading.statistics_words import in_plain_words
from agentgraph_lab.knowledge.reading.words import split
from agentgraph_lab.knowledge.retrieval.lexical import similarities
from agentgraph_lab.patterns import triggers
from agentgraph_lab.patterns.applying import Application
from agentgraph_lab.patterns.examples import read_with_examples
from agentgraph_lab.patterns.formulas import formula_asked, read_formula
from agentgraph_lab.patterns.library import built_in, find_pattern, library
from agentgraph_lab.patterns.plain_reading import placeholders

# A follow-up stays with its pattern unless another has a surer claim than this.
FOLLOW_UP = 0.45
# The share of a trigger's telling words that a question must have.
FITS = 0.6
# A reader that claims less than this does not see its kind of question.
OF_ITS_KIND = 0.3


def read_question(asked: Asked) -> Goal | Question:
    """With the pattern that was named, or else the one that fits best."""
    return read_with_examples(asked, lambda other: read_in_any_language(other, _read_english))


def _read_english(asked: Asked) -> Goal | Question:
    if formula := formula_asked(asked):
        return read_formula(formula, asked)
    asked = replace(asked, question=in_plain_words(asked.question, asked.schema))
    if asked.pattern:
        return _read(find_pattern(asked.pattern, asked.domain), asked)
    usual = _usual(asked)
    patterns = library(asked.domain)
    # Of two that fit equally well, the later is taken.
    own = [patterns[pattern.name] for pattern in reversed(asked.domain.patterns)]
    table = _table_meant(asked) if own else None
    fitting = []
    for application in (Application(pattern, asked) for pattern in own):
        # `params` that are meant for one pattern mean nothing to another.
        with suppress(InputError):
            fitting.append((_fit(application, usual, table), application))
    doubtful: Question | None = None
    for fit, application in sorted(fitting, key=lambda pair: -pair[0]):
        if fit > 0:
            reading = application.read()
            if isinstance(reading, Goal) or _is_called_for(application, reading):
                return reading
            doubtful = doubtful or reading
    reading = _read(usual, asked)
    return doubtful if doubtful and isinstance(reading, Question) else reading


def _read(pattern: Pattern, asked: Asked) -> Goal | Question:
    if pattern.needs_tables and not asked.has_tables:
        others = [p.name for p in library(asked.domain).values() if not p.needs_tables]
        text = say("graph.needs_tables", pattern=pattern.name, patterns=tuple(others))
        return Question(f"graph:tables:{pattern.name}", text, outcome="unanswerable")
    if pattern is not built_in().get(pattern.name):
        return Application(pattern, asked).read()
    params = {**pattern.defaults, **asked.params}
    return READERS[pattern.reader or ""].read(replace(asked, pattern=pattern.name, params=params))


def _usual(asked: Asked) -> Pattern:
    """The built-in pattern for this kind of question."""
    patterns = library(asked.domain)
    followed = patterns.get(asked.previous.pattern) if asked.previous else None

    def claim(pattern: Pattern) -> float:
        own = 0 if pattern.defaults else READERS[pattern.reader or ""].claim(asked)
        # On a graph database, such a pattern is chosen only to say that it cannot answer.
        own = min(own, OF_ITS_KIND) if pattern.needs_tables and not asked.has_tables else own
        return max(own, FOLLOW_UP * (followed is not None and followed.reader == pattern.reader))

    return patterns[max(built_in().values(), key=claim).name]


def _is_called_for(application: Application, question: Question) -> bool:
    """Whether a doubt about the question is the pattern's to settle, not a sign of a poor fit."""
    pattern = application.pattern
    named = triggers.is_named(pattern, _all_words(application.asked))
    return named or bool(pattern.reader) or question.key.startswith("parameter:")


def _all_words(asked: Asked) -> str:
    return f"{asked.question} {asked.typed}".strip()


def _table_meant(asked: Asked) -> str | None:
    reading = begin(asked)
    return None if isinstance(reading, Question) else reading.table.name


def _fit(application: Application, usual: Pattern, table: str | None) -> float:
    """0 when the pattern is not for this question. More, the better its trigger fits."""
    pattern, asked = application.pattern, application.asked
    reading = application.words(asked.question)
    if pattern.table not in (None, application.table) or isinstance(reading, Question):
        return 0
    question = triggers.with_meanings(reading, _all_words(asked))
    english = triggers.as_read(pattern, asked)
    wordings = list(dict.fromkeys(triggers.wordings(pattern) + english))
    share = max((triggers.fit(wording, question) for wording in wordings), default=0)
    named = triggers.is_named(pattern, _all_words(asked))
    follows = asked.previous is not None and asked.previous.pattern == pattern.name
    if not pattern.reader:
        # A follow-up such as "and in May?" is of no kind itself.
        stays = follows and all(reader.claim(asked) < FOLLOW_UP for reader in READERS.values())
        fits = named or stays or any(_repeats(application, w, question) for w in english)
    else:
        same_kind = pattern.reader == usual.reader
        alike = same_kind or READERS[pattern.reader].claim(asked) >= OF_ITS_KIND
        worded = named or (alike and share >= FITS)
        if "metric" in pattern.defaults:
            # Two tables may each have an `amount`.
            here = application.table is None or table in (None, application.table)
            fits = here and (same_kind or worded) and application.is_about_its_metric()
            fits = fits or (worded and application.names_no_metric)
        else:
            fits = worded or (follows and same_kind)
            fits = fits and not _names_another_metric(application, reading)
    if not fits:
        return 0
    return 1 + 4 * named + 2 * follows + share + max(similarities(question, wordings), default=0)


def _repeats(application: Application, wording: str, question: str) -> bool:
    """Whether the question asks what the wording does, for a pattern with queries of its own."""
    asked, reading = application.asked, application.words(wording)
    both = [split(text) for text in (wording, asked.question)]
    kinds = {(asks_about_change(words), read_premise(words, False)) for words in both}
    if isinstance(reading, Question) or len(kinds) > 1:
        return False
    return triggers.says_all(reading, question, placeholders(application.pattern))


def _names_another_metric(application: Application, reading: Reading) -> bool:
    """For a pattern with no default metric, whose trigger may still name one."""
    trigger = application.words(application.pattern.trigger)
    if isinstance(trigger, Question):
        return False
    made_for = _measures(trigger)
    return bool(made_for) and not _measures(reading) <= made_for


def _measures(reading: Reading) -> set[str]:
    columns = reading.table.columns
    return {
        name
        for term in reading.words
        for name in (term.label, *(c for c in term.columns if columns[c].role == "measure"))
        if name
    }
