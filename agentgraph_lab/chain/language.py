"""The language that a question is asked in, which is also the language of its answer."""

import re
from typing import Literal

Language = Literal["en", "zh"]

HAN = re.compile("[\u3400-\u9fff]")
_KANA = re.compile("[\u3040-\u30fa]")
_QUOTED = re.compile(r"\"[^\"]*\"|“[^”]*”|`[^`]*`|「[^」]*」")
# Words that build a sentence, and so are seldom part of a name.
_CHINESE = re.compile(
    "[为為]什|[为為]何|什[么麼]|怎|多少|哪|[吗嗎呢]|如何|如果|假[如设設]|按|各|每|[统統][计計]|最"
    "|原因|下降|上升|[趋趨][势勢]|[对對]比|比[较較]|(?<!目)的|了|和|在"
)
_ENGLISH = re.compile(
    r"(?<![\w-])(?:[Ww]hy|[Ww]hat|[Ww]hich|[Hh]ow|[Ww]ho|[Ww]hen|[Ii]s|[Aa]re|[Dd]id|[Dd]oes|was"
    r"|by|in|of|for|per|the|[Aa]nd|with|where|from|to|over|than|minus|only|if|[Ss]how|[Ll]ist"
    r"|[Cc]ompare|[Dd]escribe|[Ee]xplain|[Tt]otal|[Aa]verage|[Mm]edian|[Cc]ount|[Tt]rend|[Tt]op"
    r"|highest|lowest|last|excluding|drivers|fell|rose|drop|up|down)(?![\w-])"
)


def language_of(question: str) -> Language:
    """An English sentence stays English, whatever script the names in it have."""
    text = _QUOTED.sub(" ", question)
    if not HAN.search(text) or _KANA.search(text):
        return "en"
    english = _ENGLISH.findall(text)
    if not english:
        return "zh"
    opens_in_english = _ENGLISH.match(text.lstrip()) and len(english) > 1
    return "zh" if len(_CHINESE.findall(text)) >= len(english) and not opens_in_english else "en"
