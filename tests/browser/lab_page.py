"""One notebook in a real JupyterLab, as the tests drive it."""

import ast
import json

from playwright.sync_api import Locator, Page, expect
from tables import QUESTION

from agentgraph_lab.report.chain_layout import chain_steps, lay_out

PANEL = "window.jupyterapp.shell.currentWidget"


class LabPage:
    def __init__(self, page: Page) -> None:
        self.page = page
        self.widget = page.locator(".agl-live")
        self.twin = page.locator(".agl-twin")
        self.badge = self.widget.locator(".agl-badge")
        self.answer = self.widget.locator(".agl-answer")
        self.panel = self.widget.locator(".agl-panel")
        self.editor = self.widget.locator("textarea")
        self.problem = self.widget.locator(".agl-problem")
        self.canvas = self.widget.locator(":scope > .agl-graph .agl-canvas")

    def wait_for_kernel(self) -> None:
        kernel = f"window.jupyterapp && {PANEL}?.sessionContext?.session?.kernel"
        self.page.wait_for_function(f"() => ({kernel})?.connectionStatus === 'connected'")
        expect(self.page.locator("#jupyterlab-splash")).to_have_count(0)

    def command(self, name: str, **args: object) -> None:
        script = "async ([name, args]) => { await window.jupyterapp.commands.execute(name, args) }"
        self.page.evaluate(script, [name, args])

    def python(self, code: str = "", value: str = "None") -> object:
        """Run code in the kernel, outside any cell, and give the JSON value of an expression."""
        reply = self.page.evaluate(
            f"""async ([code, value]) => {{
                const kernel = {PANEL}.sessionContext.session.kernel;
                const request = {{code, store_history: false, user_expressions: {{value}}}};
                return (await kernel.requestExecute(request).done).content;
            }}""",
            [code, f"__import__('json').dumps({value})"],
        )
        assert reply["status"] == "ok", reply
        result = reply["user_expressions"]["value"]
        assert result["status"] == "ok", result
        return json.loads(ast.literal_eval(result["data"]["text/plain"]))

    def start_cell(self, source: str) -> None:
        """Make this the notebook's only cell, and run it as a user does."""
        self.page.evaluate(
            f"""source => {{
                const notebook = {PANEL}.content, shared = notebook.model.sharedModel;
                shared.deleteCellRange(1, shared.cells.length);
                notebook.model.cells.get(0).outputs.clear();
                shared.cells[0].setSource(source);
                notebook.activeCellIndex = 0;
            }}""",
            source,
        )
        expect(self.widget).to_have_count(0)
        self.page.locator(".jp-Notebook .jp-InputArea-editor").first.click()
        self.page.keyboard.press("Control+Enter")

    def investigate(self, line: str = "orders", question: str = QUESTION) -> None:
        self.start_cell(f"%%investigate {line} --fresh -o inv\n{question}")
        expect(self.twin).to_have_count(1)
        expect(self.widget).to_be_visible()

    def cells(self) -> list[dict]:
        return self.page.evaluate(f"() => {PANEL}.content.model.toJSON().cells")

    def wait_for_cells(self, count: int) -> list[str]:
        cells = f"{PANEL}.content.model.sharedModel.cells"
        self.page.wait_for_function(f"() => {cells}[{count - 1}]?.getSource()")
        return [cell["source"] for cell in self.cells()]

    def button(self, label: str) -> Locator:
        return self.widget.get_by_role("button", name=label, exact=True)

    def settle(self) -> None:
        """Wait until the last action is over and buttons work again."""
        expect(self.button("Write decisions into cell")).to_be_enabled()

    def actions(self) -> list[str]:
        return self.python(value="list(inv.audit.action)")

    def click_step(self, name: str) -> None:
        self.settle()
        layout = lay_out(chain_steps(self.python(value="inv._snapshot()")))
        box = next(box for box in layout.boxes.values() if box.step["name"] == name)
        expect(self.canvas).to_have_css("width", f"{layout.width}px")
        scale = self.canvas.bounding_box()["width"] / layout.width
        # A person's pointer rests on the graph for some frames before the click.
        self.canvas.hover(position={"x": box.x * scale, "y": box.y * scale - 5})
        expect(self.canvas).to_have_css("outline-color", "rgba(0, 0, 0, 0.01)")
        self.canvas.click(position={"x": box.x * scale, "y": box.y * scale})
        self.expect_selected(name)

    def expect_selected(self, name: str) -> None:
        expect(self.panel.locator("small code")).to_have_text(name)

    def expect_pixels(self, colour: str, at_least: int, at_most: int = 10**9) -> None:
        """Wait until the graph's canvases hold so many pixels of a colour such as #e9f6ee."""
        self.page.wait_for_function(
            """([[red, green, blue], least, most]) => {
                let count = 0;
                for (const canvas of document.querySelectorAll('.agl-canvas canvas')) {
                    if (!canvas.width || !canvas.height) continue;
                    const context = canvas.getContext('2d');
                    const {data} = context.getImageData(0, 0, canvas.width, canvas.height);
                    for (let i = 0; i < data.length; i += 4)
                        count += data[i] == red && data[i + 1] == green && data[i + 2] == blue;
                }
                return count >= least && count <= most;
            }""",
            arg=[list(bytes.fromhex(colour[1:])), at_least, at_most],
            polling=200,
        )
