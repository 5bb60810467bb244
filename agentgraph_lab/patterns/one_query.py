"""Patterns of one query that nobody wrote down: for a saved example, and for a formula."""

from agentgraph_lab.chain.pattern import Pattern, PatternStep

# A pattern's name starts with one of these. The goal's `query` is what runs.
EXAMPLE, FORMULA = "example: ", "formula: "
_STEPS = {EXAMPLE: "saved_query", FORMULA: "formula"}
# An example is written in the dialect of its source, whichever that is.
AS_WRITTEN = ""


def one_query(name: str) -> Pattern | None:
    for kind, step in _STEPS.items():
        if isinstance(name, str) and name.startswith(kind):
            only = PatternStep(
                step,
                title=f"pattern.{step}.title",
                why=f"pattern.{step}.why",
                params={"query": "$query"},
                row_level=kind == EXAMPLE,
            )
            if kind == EXAMPLE:
                return Pattern(name, "", steps=(only,), dialect=AS_WRITTEN)
            return Pattern(name, "", steps=(only,), parameters=("period", "where", "dimensions"))
    return None
