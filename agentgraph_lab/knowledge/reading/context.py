"""What the parts of the reader share: the words, the table, and the notes and questions so far."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Literal

import pandas as pd
from rapidfuzz import fuzz

from agentgraph_lab.chain import Question, Sentence, say
from agentgraph_lab.knowledge.reading.trees import Tree, literal, select
from agentgraph_lab.knowledge.reading.words import Term, Words, squash
from agentgraph_lab.knowledge.schema import Column, Table

Query = Callable[[Tree], pd.DataFrame]
MOST_CHOICES = 8


@dataclass
class Reading:
    """Questions are collected, not raised, so that those on an overridden part can be dropped."""

    words: Words
    table: Table
    replies: Mapping[str, str]
    query: Query
    notes: list[Sentence] = field(default_factory=list)
    questions: list[Question] = field(default_factory=list)

    def note(self, key: str, /, **args: str | int) -> None:
        sentence = say(f"reading.{key}", **args)
        if sentence not in self.notes:
            self.notes.append(sentence)

    def ask(
        self,
        key: str,
        text: Sentence,
        choices: Sequence[str] = (),
        outcome: Literal["inconclusive", "unanswerable"] = "inconclusive",
        lasting: bool = False,
    ) -> None:
        self.questions.append(
            Question(key, again(text, self.replies.get(key)), tuple(choices), lasting, outcome)
        )

    def choose(
        self,
        key: str,
        text: Sentence,
        choices: Sequence[str],
        outcome: Literal["inconclusive", "unanswerable"] = "inconclusive",
    ) -> int | None:
        """The place of the user's choice. Until there is one, the question is asked."""
        place = chosen(self.replies.get(key, ""), choices)
        if place is None:
            self.ask(key, text, choices, outcome)
        return place

    def column(self, term: Term, *preferences: Callable[[Column], bool]) -> Column:
        """The column that a term names; the first of several stands in until the user says."""
        options = [self.table.columns[name] for name in term.columns]
        for preferred in preferences:
            options = [option for option in options if preferred(option)] or options
        if len(options) > 1:
            text = say("reading.which_column", word=term.text)
            return options[self.choose(f"column:{term.key}", text, [o.name for o in options]) or 0]
        if term.guessed:
            self.note("read_as", word=term.text, meaning=options[0].name)
        return options[0]

    def has_rows(self, condition: Tree) -> bool:
        return not self.query(select(self.table, literal(1)).where(condition).limit(1)).empty

    @contextmanager
    def muted(self, mute: bool = True) -> Iterator[None]:
        """Words are still used up inside, but nothing is noted or asked."""
        notes, questions = len(self.notes), len(self.questions)
        yield
        if mute:
            del self.notes[notes:], self.questions[questions:]


def again(text: Sentence, reply: str | None) -> Sentence:
    return text if reply is None else say("reading.not_understood", reply=reply, question=text)


def chosen(reply: str, choices: Sequence[str]) -> int | None:
    """A choice by its text, its number, a part that only it has, or a near spelling."""
    if reply in choices:
        return choices.index(reply)
    key, keys = squash(reply), [squash(choice) for choice in choices]
    if not key or any(sign in reply for sign in "<>!("):
        return None
    if keys.count(key) == 1:
        return keys.index(key)
    if key.isdecimal():
        return int(key) - 1 if len(key) < 3 and 1 <= int(key) <= len(choices) else None
    if key in ("yes", "y", "ok") and len(choices) == 1:
        return 0
    wanted = {squash(word) for word in reply.split()}
    holding = [i for i, c in enumerate(choices) if wanted <= {squash(w) for w in c.split()}]
    # A slip in a short reply is a misspelling; in a long one it may be another column or figure.
    if not holding and len(wanted) == 1 and key.isalpha():
        holding = [
            place
            for place, choice in enumerate(choices)
            if any(fuzz.ratio(key, squash(word)) >= 80 for word in (choice, *choice.split()))
        ]
    return holding[0] if len(holding) == 1 else None
