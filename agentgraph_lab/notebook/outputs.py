"""A cell's two outputs: the live widget, and the static twin that is saved with the notebook."""

import logging
import secrets

from IPython.core.interactiveshell import InteractiveShell

from agentgraph_lab.investigation import Investigation
from agentgraph_lab.loading import long_lived
from agentgraph_lab.notebook.lifetimes import close_with_cell
from agentgraph_lab.report.answer import answer_markdown
from agentgraph_lab.report.export.saved import output_metadata
from agentgraph_lab.report.html import render_investigation, saved_form

logger = logging.getLogger(__name__)

# Once the widget's model is gone, JupyterLab shows an error in its place. The twin says it all.
HIDE_LOST_WIDGET = (
    "<style>.jp-OutputArea-child:has(+ * .agl-twin):has(> .lm-Panel.jp-OutputArea-output)"
    ":not(:has(.jp-OutputArea-output > *)){display:none}</style>"
)


def run_and_show(investigation: Investigation, shell: InteractiveShell, name: str | None) -> None:
    """Run in the cell until the run waits or ends."""
    shell.user_ns.update({"_inv": investigation, name or "_inv": investigation})
    kernel = getattr(shell, "kernel", None)
    request = kernel.get_parent() if kernel else {}
    twin = Twin(investigation, shell)
    # nbconvert and papermill allow no input: there is nobody to press a button.
    if request.get("content", {}).get("allow_stdin"):
        with long_lived():
            from agentgraph_lab.notebook.widget.view import LiveView

        view = LiveView(investigation, name or "_inv", twin.token)
        close_with_cell(shell, view.close)
        # The empty text is what shows where widgets cannot, above the twin.
        shell.display_pub.publish({**view.mime_bundle(), "text/plain": ""})
    if kernel:
        investigation._run.listeners.append(twin.follow)
    investigation.resume()
    if not kernel:
        twin.follow()


class Twin:
    """Static HTML, with the snapshot in its metadata, published each time the run comes to rest."""

    def __init__(self, investigation: Investigation, shell: InteractiveShell) -> None:
        self.token = secrets.token_hex(4)
        self._investigation, self._shell = investigation, shell
        self._published = False

    def follow(self) -> None:
        if self._investigation.status == "running":
            return
        try:
            self._publish()
        except Exception:
            logger.exception("The saved output could not be drawn.")

    def _publish(self) -> None:
        snapshot = saved_form(self._investigation._snapshot())
        page = render_investigation(snapshot, anchor=f"agl-{snapshot['id']}-{self.token}")
        html = f'<div class="agl-twin agl-twin-{self.token}">{HIDE_LOST_WIDGET}{page}</div>'
        home = self._investigation._run.journal.home
        self._shell.display_pub.publish(
            {"text/html": html, "text/plain": answer_markdown(snapshot)},
            output_metadata(snapshot, home),
            transient={"display_id": f"agentgraph-{self.token}"},
            update=self._published,
        )
        self._published = True
