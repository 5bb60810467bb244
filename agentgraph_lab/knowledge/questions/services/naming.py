"""The services, metrics and other values that a question names."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from agentgraph_lab.analysis.services.kinds import spaced
from agentgraph_lab.analysis.services.spelling import bare
from agentgraph_lab.knowledge.questions.common import blanked
from agentgraph_lab.knowledge.questions.services.cues import is_ordinary

_WORD = re.compile(r"[A-Za-z][A-Za-z0-9]*")
_LONGEST_NAME = 4


@dataclass(frozen=True)
class Mention:
    """`names` are all that the text may stand for."""

    start: int
    text: str
    names: tuple[str, ...]


class Mentions:
    """Each name found is blanked out of `rest`, so that nothing is read twice."""

    def __init__(self, text: str) -> None:
        self.rest = text

    def exact(self, names: Iterable[str]) -> list[Mention]:
        """As they are spelt, in any case. The longest comes first."""
        found, folded = [], self.rest.lower()
        there = sorted((n for n in names if n and n.lower() in folded), key=len, reverse=True)
        for name in there:
            pattern = rf"(?<![A-Za-z0-9_])(?<!\w-){re.escape(name)}(?![A-Za-z0-9_]|-\w)"
            while hit := re.search(pattern, self.rest, re.IGNORECASE):
                found.append(self._take(*hit.span(), [hit[0] if hit[0] in there else name]))
        return found

    def loose(self, names: Sequence[str]) -> list[Mention]:
        """ "Product catalog" for `productcatalogservice`, "gateway" for `shop-gateway-v2`."""
        whole: dict[str, list[str]] = {}
        parts: dict[str, list[str]] = {}
        for name in names:
            whole.setdefault(_core(name), []).append(name)
            pieces = spaced(name).split()
            runs = {"".join(pieces[i : i + n]) for i in range(len(pieces)) for n in (1, 2, 3)}
            for key in {_core(run) for run in runs}:
                parts.setdefault(key, []).append(name)
        found = []
        for size in range(_LONGEST_NAME, 0, -1):
            words = list(_WORD.finditer(self.rest))
            for run in zip(*(words[i:] for i in range(size)), strict=False):
                start, end = run[0].start(), run[-1].end()
                text = self.rest[start:end]
                if not text[0].isalpha() or all(is_ordinary(word[0]) for word in run):
                    continue
                if meant := whole.get(_core(text)) or parts.get(_core(text)):
                    # Of `travel` and `travel-plan`, the one that has nothing more to its name.
                    fewest = min(len(spaced(name).split()) for name in meant)
                    closest = [name for name in meant if len(spaced(name).split()) == fewest]
                    found.append(self._take(start, end, closest))
        return found

    def _take(self, start: int, end: int, names: Sequence[str]) -> Mention:
        text = self.rest[start:end]
        self.rest = blanked(self.rest, start, end)
        return Mention(start, text, tuple(names))


def _core(name: str) -> str:
    return bare(name).removesuffix("s")
