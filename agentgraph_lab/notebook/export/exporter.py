"""`jupyter nbconvert --to investigation`, and the same in JupyterLab's export menu."""

from pathlib import Path
from typing import Any

from nbconvert.exporters import Exporter
from traitlets import Bool, default


class InvestigationExporter(Exporter):
    """A notebook as an investigation report, in one HTML file."""

    export_from_notebook = "Investigation report"
    output_mimetype = "text/html"

    code = Bool(False, help="Show the cells' code.").tag(config=True)
    row_level = Bool(True, help="Include row-level data.").tag(config=True)

    @default("file_extension")
    def _html_extension(self) -> str:
        return ".html"

    def from_notebook_node(self, nb: Any, resources: Any = None, **kw: Any) -> Any:
        # Jupyter loads every exporter to list them, and should not wait for pandas.
        from agentgraph_lab.notebook.export.assembly import notebook_report
        from agentgraph_lab.report.export.page import report_page

        notebook, resources = super().from_notebook_node(nb, resources, **kw)
        about = resources["metadata"]
        report = notebook_report(
            notebook,
            about["name"],
            Path(about.get("path") or "."),
            code=self.code,
            row_level=self.row_level,
        )
        return report_page(report), resources
