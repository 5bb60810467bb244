"""Reports for readers with no Jupyter: HTML, PDF, Markdown, JSON and workbooks."""
