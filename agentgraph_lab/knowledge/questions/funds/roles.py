"""The part that each named account plays in a question."""

import re

from agentgraph_lab.knowledge.questions.funds import cues
from agentgraph_lab.knowledge.questions.funds.accounts import Mention

ROLES = ("accounts", "to", "counterparties", "exclude")
_TO = re.compile(
    r"(?:\b(?:reach(?:e[sd])?|to|pay|paid|send|up (?:with|at|in))(?: account)?"
    r"|[到向给](?:账户)?)\s*$",
    re.IGNORECASE,
)
_FROM = re.compile(r"(?:\bfrom(?: account)?|来自(?:账户)?)\s*$", re.IGNORECASE)
_DEALT_WITH = re.compile(
    r"(?:\b(?:(?:received|got) (?:by \S+ )?from|(?:sent|paid) to)(?: account)?|转给(?:账户)?)\s*$",
    re.IGNORECASE,
)


def roles_of(mentions: list[Mention], text: str, question: str) -> dict[str, list[Mention]]:
    """`text` is what is left of the `question`."""
    roles: dict[str, list[Mention]] = {role: [] for role in ROLES}
    direction = cues.direction_in(question)
    of_a_sum = cues.RECEIVED.search(question) or cues.PAID.search(question)
    for mention in mentions:
        before, role = text[: mention.start], "accounts"
        if cues.is_left_out(text, mention.start):
            role = "exclude"
        elif roles["accounts"] and of_a_sum and _DEALT_WITH.search(before):
            role = "counterparties"
        elif roles["accounts"]:
            far = (_FROM if direction == "backward" else _TO).search(before)
            role = "to" if far or cues.LINKED.search(text) else role
        roles[role].append(mention)
    return roles
