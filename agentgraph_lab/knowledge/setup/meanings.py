"""Descriptions and synonyms from names and profile. They hold no value from the data."""

from agentgraph_lab.knowledge.domain import ColumnMeaning, TableMeaning
from agentgraph_lab.knowledge.schema import Column, Table
from agentgraph_lab.knowledge.setup.survey import Survey
from agentgraph_lab.knowledge.setup.wording import row_noun, rows_noun, spaced, spelt_out

_USES = {
    "measure": "The {words} of the {row}, as a number",
    "dimension": "The {words} of the {row}, to group or filter by",
    "time": "Dates the {row}: {words}",
    "time_part": "The {words} in the date of the {row}",
    "id": "The {words} of the {row}, which seldom repeats",
    "text": "The {words} of the {row}, as free text",
    "other": "The {words} of the {row}",
}


def meaning_of(table: Table, survey: Survey) -> TableMeaning:
    columns = {
        name: ColumnMeaning(_description(column, table), _synonyms(column, table))
        for name, column in table.own_columns.items()
    }
    linked = list(dict.fromkeys(row_noun(join.to) for join in table.joins))
    if table.panel:
        text = "Figures that are already added up, by period and segment"
    elif len(table.key) > 1:
        text = f"One row for each combination of {' and '.join(table.key)}"
    else:
        text = f"One row for each {_row(table)}"
    text += f", linked to its {' and '.join(linked)}." if linked else "."
    is_renamed = row_noun(table.name).split()[0][:3] != spaced(table.name)[:3]
    free = rows_noun(table.name) not in map(spaced, survey.schema)
    synonyms = (rows_noun(table.name),) if is_renamed and free else ()
    return TableMeaning(text, synonyms, columns=columns)


def _row(table: Table) -> str:
    return "record" if table.name == "data" else row_noun(table.name)


def _description(column: Column, table: Table) -> str:
    words, row = spelt_out(column.name).removeprefix(f"{_row(table)} "), _row(table)
    if table.key == (column.name,):
        return f"Identifies the {row}."
    if join := next((j for j in table.joins if j.columns == (column.name,)), None):
        return f"Refers to one {row_noun(join.to)}, by {join.to}.{join.to_columns[0]}."
    template = "Yes or no for the {row}: {words}" if column.flag else _USES[column.role]
    is_sparse = column.nulls > table.rows / 2
    return template.format(words=words, row=row) + ("; mostly empty." if is_sparse else ".")


def _synonyms(column: Column, table: Table) -> tuple[str, ...]:
    """A synonym is believed without asking, so only an abbreviation spelt out is proposed."""
    full = spelt_out(column.name)
    return () if full in map(spaced, table.columns) else (full,)
