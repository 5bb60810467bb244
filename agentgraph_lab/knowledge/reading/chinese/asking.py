"""Hands a Chinese question to the readers, and gives back what they say in the user's words."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from itertools import pairwise

from agentgraph_lab.chain import Goal, Question, Sentence, say
from agentgraph_lab.chain.language import HAN, language_of
from agentgraph_lab.knowledge.reading import trees
from agentgraph_lab.knowledge.reading.asked import Asked
from agentgraph_lab.knowledge.reading.chinese.data_words import as_name, everyday_words, own_words
from agentgraph_lab.knowledge.reading.chinese.lexicon import Token, folded, spoken, words_in
from agentgraph_lab.knowledge.reading.chinese.phrases import phrases
from agentgraph_lab.knowledge.reading.chinese.segmenting import segment
from agentgraph_lab.knowledge.reading.chinese.sentences import fragment, sentence

# A longer text is no single question, and only its English is read.
LONGEST_QUESTION = 500
_LONGEST_VALUE = 16
_MOST_LOOKUPS = 500
# The arguments in which a message quotes the question.
_QUOTING = ("word", "phrase", "clause")


class Translator:
    def __init__(self, asked: Asked) -> None:
        self._asked = asked
        self._own = own_words(asked.schema, asked.domain)
        self._everyday = everyday_words(asked.schema)

    def tokens(self, text: str) -> list[Token]:
        if len(text) > LONGEST_QUESTION:
            return [Token("UNKNOWN", text, text)]
        tokens = segment(text, self._own, self._everyday)
        if any(token.tag == "UNKNOWN" for token in tokens) and (held := self._held(text)):
            tokens = segment(text, held | self._own, self._everyday)
        return self._with_subjects(tokens)

    def _with_subjects(self, tokens: list[Token]) -> list[Token]:
        """In 哪个供应商延迟最严重, the metric's name has swallowed the noun that is asked for."""
        result = tokens[:1]
        for before, token in pairwise(tokens):
            if before.tag in ("WHICH", "BY", "EACH") and token.tag == "MEASURE":
                starts = (token.typed[:end] for end in range(len(token.typed) - 1, 1, -1))
                known = [(start, self._own.get(folded(start))) for start in starts]
                nouns = [replace(t, typed=s) for s, t in known if t and t.tag == "COLUMN"]
                # After 按, as in 按供应商延迟排名, the metric may be all that is meant.
                result += nouns[:1] if not before.typed.startswith(("按", "根", "依")) else []
            result.append(token)
        return result

    def _held(self, text: str) -> dict[str, Token]:
        """Values that the profile does not list, looked up at the source."""
        sizes = range(2, _LONGEST_VALUE + 1)
        parts = dict.fromkeys(text[at : at + size] for at in range(len(text)) for size in sizes)
        wanted = [part for part in parts if HAN.search(part) and part.isprintable()][:_MOST_LOOKUPS]
        found: dict[str, Token] = {}
        for table in self._asked.schema.values() if wanted and self._asked.has_tables else ():
            for name, column in table.own_columns.items():
                chinese = column.type == "text" and any(HAN.search(str(v)) for v in column.values)
                if chinese and not column.complete and column.role != "time":
                    lookup = trees.select(table, trees.column(name)).distinct()
                    rows = self._asked.query(lookup.where(trees.one_of(trees.column(name), wanted)))
                    found |= {folded(v): Token("VALUE", as_name(v)) for v in rows.iloc[:, 0]}
        return found

    def reply(self, text: str) -> str:
        """SQL, a bare name and what is not wholly understood stay as they are."""
        if language_of(text) != "zh" or any(sign in text for sign in "=<>('`"):
            return text
        tokens = self.tokens(text)
        if folded(text) in self._own or any(t.tag in ("UNKNOWN", "LATIN") for t in tokens):
            return text
        return fragment(phrases(tokens)) or text


def in_english(text: str, asked: Asked) -> str:
    """For a pattern's trigger, or any other text that is worded like a question."""
    return sentence(phrases(Translator(asked).tokens(text))) if language_of(text) == "zh" else text


def read_in_any_language(asked: Asked, read: Callable[[Asked], Goal | Question]) -> Goal | Question:
    if language_of(asked.question) != "zh":
        return read(asked)
    translator = Translator(asked)
    tokens = translator.tokens(asked.question)
    joined = phrases(tokens)
    replies = {key: translator.reply(text) for key, text in asked.replies.items()}
    result = read(replace(asked, question=sentence(joined), typed=asked.question, replies=replies))
    typed = {
        noun.english: word
        for word, noun in reversed(words_in("nouns").items())
        if noun.tag == "ROWS"
    }
    typed |= {token.english.casefold(): token.typed for token in (*joined, *tokens)}
    if isinstance(result, Question):
        return replace(result, text=_as_typed(result.text, typed))
    guesses = {
        token.typed: say("reading.read_as", word=token.typed, meaning=token.stands_for)
        for token in tokens
        if token.stands_for and not spoken(token.stands_for).startswith(folded(token.typed))
    }
    notes = (*guesses.values(), *(_as_typed(note, typed) for note in result.notes))
    return replace(result, notes=notes)


def _as_typed(text: Sentence, typed: Mapping[str, str]) -> Sentence:
    args = dict(text.args)
    for name, value in text.args.items():
        if isinstance(value, Sentence):
            args[name] = _as_typed(value, typed)
        elif isinstance(value, str) and name in _QUOTING:
            args[name] = typed.get(value.casefold().strip(), value)
    return replace(text, args=args)
