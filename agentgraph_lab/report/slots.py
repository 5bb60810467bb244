"""Sentences taken apart into words and slots, and put together again from a model's words."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from string import Formatter, ascii_lowercase

from agentgraph_lab.chain import Figure, Sentence, say
from agentgraph_lab.chain.language import HAN
from agentgraph_lab.chain.sentence import Argument
from agentgraph_lab.knowledge.reading.words import singular
from agentgraph_lab.report import mentions
from agentgraph_lab.report.prose import localised, messages, plain, wording

_SLOT = re.compile(r"\{(\w+)\}")
_DIRECTED = re.compile(r"\b(from|to) \{(\w+)\}")
# What a rewording in English must neither add nor lose.
_CLAIMS = {
    "up": r"r[io]se[ns]?|rising|gr[eo]w\w*|increas\w+|climb\w*|jump\w*|higher|up|doubl\w+|gain\w*",
    "down": r"f[ae]ll\w*|drop\w*|decreas\w+|declin\w+|shr[aiu]nk\w*|lower|down|halv\w+|los[st]",
    "denial": r"no|not|none|nothing|neither|never|cannot|\w+n[’']t",
    "cause": r"caus\w+|because|due to|drove|driven|led to",
    "doubt": r"likely|may|might|perhaps|possibl\w+|probabl\w+",
}
_CHINESE_CLAIMS = {
    "up": "[升涨增]|高于|翻倍",
    "down": "[降跌减]|下滑|低于",
    "denial": "[没未无不]",
    "cause": "原因|因为|由于|导致|造成",
    "doubt": "可能|也许|或许",
}


def assembled(pieces: Sequence[Argument | list[str]], cites: str | None = None) -> Sentence:
    """A list holds words as they are, and anything else fills a slot."""
    text, args = "", dict[str, Argument]({"cites": cites} if cites else {})
    for piece in pieces:
        if isinstance(piece, list):
            text += piece[0].replace("{", "{{").replace("}", "}}")
        else:
            args[name := f"slot{len(args)}"] = piece
            text += f"{{{name}}}"
    return Sentence(
        "model.prose", args, " ".join(text.split()).rstrip(".。!") + messages()["run.full_stop"]
    )


@dataclass(frozen=True)
class Slotted:
    """`text` holds no value of the data. `slots` has each with its name in the message."""

    sentence: Sentence
    text: str
    slots: dict[str, tuple[str, Argument]]

    def shown(self) -> dict[str, str]:
        return {
            slot: plain(say("run.verbatim", text=value)) for slot, (_, value) in self.slots.items()
        }

    def refilled(self, text: str, question: str) -> Sentence | None:
        """The sentence in these words, or `None` if they may say something else."""
        text = re.sub(r"^\d+\.\s+", "", text.strip())
        shown = [
            self.shown()[s] for s, (name, _) in self.slots.items() if name in ("before", "after")
        ]
        # The message gives two close figures enough digits to differ, which a slot would lose.
        if text == self.text or len(set(shown)) < len(shown):
            return self.sentence
        used, words = _SLOT.findall(text), _SLOT.sub("¤", text)
        if set(used) != set(self.slots) or not text or self._is_swapped(used):
            return None
        ways = {slot: way for way, slot in _DIRECTED.findall(self.text)}
        if any(ways.get(slot, way) != way for way, slot in _DIRECTED.findall(text)):
            return None
        if not _says_the_same(words, _SLOT.sub("¤", self.text), question):
            return None
        pieces: list[Argument | list[str]] = [
            self.slots[piece][1] if place % 2 else [piece]
            for place, piece in enumerate(_SLOT.split(text))
        ]
        cites = self.sentence.args.get("cites")
        new = assembled(pieces, cites if isinstance(cites, str) else None)
        opening = re.sub(r"^\{(\w+)\}", r"{\1:capital}", new.wording or "")
        return Sentence(new.key, new.args, opening)

    def _is_swapped(self, used: list[str]) -> bool:
        """Figures of one style are told apart only by their order."""
        figures = {
            s: value.style for s, (_, value) in self.slots.items() if isinstance(value, Figure)
        }
        return any(
            [slot for slot in dict.fromkeys(used) if figures.get(slot) == style]
            != [slot for slot in figures if figures[slot] == style]
            for style in figures.values()
        )


def slotted(sentence: Sentence) -> Slotted:
    text, slots = "", dict[str, tuple[str, Argument]]()
    for name, piece in _pieces(sentence):
        if name:
            slot = ascii_lowercase[len(slots) % 26] * (len(slots) // 26 + 1)
            slots[slot] = (name, piece)
        text += f"{{{slot}}}" if name else str(piece)
    return Slotted(sentence, text, slots)


def _pieces(sentence: Sentence) -> Iterator[tuple[str, Argument]]:
    """Words have no name."""
    for literal, name, _, _ in Formatter().parse(wording(sentence)):
        yield "", literal
        if name and isinstance(value := sentence.args[name], Sentence):
            yield from _pieces(value)
        elif name:
            yield name, _localised(value, name)


def _localised(value: Argument, name: str) -> Argument:
    if isinstance(value, tuple):
        return tuple(localised(v, name) if isinstance(v, str) else v for v in value)
    return localised(value, name) if isinstance(value, str) else value


def _says_the_same(new: str, old: str, question: str) -> bool:
    given = f"{old} {question}"
    known = {singular(word) for word in re.findall(r"\w+", given.casefold())}
    if mentions.strange_names(new, known) or not mentions.dates_are_known(new, given):
        return False
    spelt = [new[amount.start : amount.end].casefold() for amount in mentions.amounts(new)]
    if any(amount not in old.casefold() for amount in spelt):
        return False
    same_script = any(re.search(s, new) and re.search(s, old) for s in ("[a-z]{3}", HAN))
    return not same_script or claims(new) == claims(old)


def claims(text: str) -> set[str]:
    return {
        kind
        for kind, words in _CLAIMS.items()
        if re.search(rf"\b({words})\b|{_CHINESE_CLAIMS[kind]}", text, re.I)
    }
