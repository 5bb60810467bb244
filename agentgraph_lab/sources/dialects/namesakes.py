"""Functions that a back end has by DuckDB's name, but with another meaning.

Each is put in plainer DuckDB's SQL or refused, so that none gives a wrong value silently.
"""

import re

from sqlglot import exp

from agentgraph_lab.sources.dialects.nodes import TIMES, call, cannot, fill, kind

# The codes of STRFTIME that each server's own formats give alike.
_TIME_CODES = "YymdHIMSbBaA"


def in_plain_terms(node: exp.Expr) -> exp.Expr | None:
    match node:
        case exp.Anonymous() if node.name.lower() == "mean" and len(node.expressions) == 1:
            return fill("AVG($x)", x=node.expressions[0])
        case exp.Count() if not node.this:
            return fill("COUNT(*)")
        case exp.Quantile() if type(node) is exp.Quantile:
            return exp.PercentileDisc(
                this=node.this.copy(), expression=node.args["quantile"].copy()
            )
        case exp.Median() | exp.PercentileCont() if kind(node.this) in TIMES:
            raise cannot("This source", "a median or quantile of times")
        case exp.Skewness() | exp.Kurtosis():
            raise cannot("This source", node.key.upper())
        case exp.DateAdd() if isinstance(node.expression, exp.Interval):
            return fill("$x + $span", x=node.this, span=node.expression)
        case exp.UnixToTime() if kind(node.this) in TIMES and node.text("scale") == "3":
            return fill("CAST(EPOCH($x) * 1000 AS BIGINT)", x=node.this)
        case exp.Left() | exp.Right() if isinstance(node.expression, exp.Neg):
            kept = fill("GREATEST(LENGTH($x) - $n, 0)", x=node.this, n=node.expression.this)
            node.set("expression", kept)
        case exp.Substring() if node.text("start") == "0":
            node.set("start", exp.convert(1))
            if length := node.args.get("length"):
                node.set("length", fill("GREATEST($n - 1, 0)", n=length))
    return None


def flags_in_pattern(node: exp.Expr) -> None:
    """For back ends whose functions take no flags."""
    if isinstance(node, exp.RegexpLike | exp.RegexpExtract | exp.RegexpReplace):
        given = "".join(node.text(key) for key in ("flag", "parameters", "modifiers"))
        if flags := "".join(flag for flag in "is" if flag in given):
            node.set("expression", fill("$flags || $x", flags=f"(?{flags})", x=node.expression))


def logarithms(node: exp.Expr) -> exp.Expr | None:
    """LOG(x) is natural elsewhere, and LOG(10, 1000) falls just short of 3."""
    if not isinstance(node, exp.Log):
        return None
    base = node.this.name if node.expression and node.this.is_int else "10" * (not node.expression)
    return call(f"LOG{base}", node.expression or node.this) if base in ("2", "10") else None


def known_time_codes(node: exp.Expr) -> None:
    if isinstance(node, exp.TimeToStr):
        for code in re.findall(r"%-?(.)", node.text("format")):
            if code not in _TIME_CODES:
                raise cannot("This source", f"%{code} in STRFTIME")
