"""Text in MySQL and MariaDB, where 'Web', 'web' and 'web ' are one value unless told otherwise."""

import re
from dataclasses import dataclass

from sqlglot import exp

from agentgraph_lab.sources.dialects.nodes import cannot, compared, fill, kind, spelt

_COLLATED = re.compile(r"(?:\w*char|\w*text|enum)\b.* collate (\w+)$")


@dataclass(frozen=True)
class TextRewrites:
    """`collation` compares code points, and `group_mark` starts a group in a replacement."""

    collation: str
    group_mark: str

    def exact_column(self, node: exp.Expr) -> exp.Expr | None:
        if not (isinstance(node, exp.Column) and kind(node) == "text" and "native" in node.meta):
            return None
        own, parent = _collation(node), node.parent
        if own == self.collation or isinstance(parent, exp.Is | exp.Count | exp.Collate):
            return None
        others = [value for value in compared(parent) if value is not node]
        if any(isinstance(value, exp.Collate) and value.this.is_string for value in others):
            return None
        if own and others and all(value.is_string for value in others):
            # On the literal, it leaves the column's index of use.
            others[0].replace(self._exact(others[0]))
            return None
        is_unicode = own.startswith("utf8mb4")
        return self._exact(node if is_unicode else spelt("CONVERT($x USING utf8mb4)", x=node))

    def indexed_join(self, node: exp.Expr) -> exp.Expr | None:
        """The loose test finds the rows by an index, and the exact one picks among them."""
        clause = node.find_ancestor(exp.Join, exp.Select) if isinstance(node, exp.EQ) else None
        if not isinstance(clause, exp.Join):
            return None
        sides = [s.find(exp.Column) for s in compared(node) if s.meta.get("exact_column")]
        if len(sides) < 2 or len({side and _collation(side) for side in sides}) > 1:
            return None
        return fill("$a = $b", a=sides[0], b=sides[1]).and_(node.copy())

    def regular_expressions(self, node: exp.Expr) -> exp.Expr | None:
        if not isinstance(node, exp.RegexpLike | exp.RegexpExtract | exp.RegexpReplace):
            return None
        parts = {"x": node.this, "pattern": node.expression}
        if "i" in node.text("flag") + node.text("modifiers"):
            parts["pattern"] = fill("'(?i)' || $x", x=node.expression)
        if isinstance(node, exp.RegexpLike):
            return spelt("$x REGEXP $pattern", **parts)
        if isinstance(node, exp.RegexpReplace):
            new = node.args["replacement"]
            if "g" not in node.text("modifiers") or re.search(r"[\\$]", new.name):
                raise cannot("MySQL", "a REGEXP_REPLACE of one match, or with groups")
            return spelt("REGEXP_REPLACE($x, $pattern, $new)", new=new, **parts)
        found = "REGEXP_SUBSTR($x, $pattern)"
        if group := int(node.text("group") or 0):
            found = f"REGEXP_REPLACE({found}, $pattern, $group)"
            parts["group"] = f"{self.group_mark}{group}"
        return spelt(f"CASE WHEN $x REGEXP $pattern THEN {found} ELSE LEFT($x, 0) END", **parts)

    def _exact(self, value: exp.Expr) -> exp.Expr:
        exact = exp.Collate(this=value.copy(), expression=exp.var(self.collation))
        exact.meta.update(type="text", exact_column=not value.is_string)
        return exact


def _collation(column: exp.Expr) -> str:
    found = _COLLATED.match(column.meta.get("native", ""))
    return found[1] if found else ""


def functions(node: exp.Expr) -> exp.Expr | None:
    if isinstance(node, exp.Concat) and not isinstance(node, exp.ConcatWs):
        parts = [exp.Literal.string(""), *(part.copy() for part in node.expressions)]
        return exp.Anonymous(this="CONCAT_WS", expressions=parts)
    if not isinstance(node, exp.SplitPart):
        return None
    place = node.args["part_index"]
    if not place.is_int or place.to_py() == 0:
        raise cannot("MySQL", "a SPLIT_PART at a place that varies")
    n = int(place.to_py())
    shape = "SUBSTRING_INDEX($x, $mark, $n)"
    if abs(n) > 1:
        padded = "$x, REPEAT($mark, $n)" if n > 0 else "REPEAT($mark, ABS($n)), $x"
        end = -1 if n > 0 else 1
        shape = f"SUBSTRING_INDEX(SUBSTRING_INDEX(CONCAT({padded}), $mark, $n), $mark, {end})"
    return spelt(shape, x=node.this, mark=node.args["delimiter"], n=n)
