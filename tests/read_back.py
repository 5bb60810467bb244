from agentgraph_lab.sources import open_source


def read(data, table=None):
    """A table's columns as lists, and its notes as one text."""
    source = open_source(data)
    [table] = [table] if table else source.tables
    frame = source.run(f'SELECT * FROM "{table}"').frame
    values = frame.astype(object).where(frame.notna(), None).to_dict("list")
    return values, " ".join(source.tables[table].notes)
