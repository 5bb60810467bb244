"""Short ways to make and dispose of ipywidgets."""

from collections.abc import Callable, Iterable
from html import escape

from ipywidgets import HTML, Box, Button, Text, Textarea, Widget

# Widgets give the kernel no clicks on HTML, so a link to a step works the step picker instead.
SELECT_LINKED_STEP = """
const link = event.target.closest('[data-step]');
if (!link) return;
event.preventDefault();
const picker = this.closest('.agl-live').querySelector('.agl-panel .agl-picker select');
const index = [...picker.options].findIndex(o => o.text.split(/\\s/)[0] === link.dataset.step);
if (index < 0) return;
picker.selectedIndex = index;
picker.dispatchEvent(new Event('change', {bubbles: true}));
picker.scrollIntoView({block: 'nearest'});
"""


def linked(markup: str) -> str:
    """Make the links to steps in this HTML select them."""
    return f'<div onclick="{escape(SELECT_LINKED_STEP)}">{markup}</div>' if markup else ""


def styled(widget: Widget, *classes: str) -> Widget:
    for name in classes:
        widget.add_class(f"agl-{name}")
    return widget


def html(*classes: str, value: str = "") -> HTML:
    return styled(HTML(value), *classes)


def row(children: Iterable[Widget] = (), *classes: str) -> Box:
    return styled(Box(list(children)), "row", *classes)


def column(children: Iterable[Widget] = (), *classes: str) -> Box:
    return styled(Box(list(children)), "column", *classes)


def button(label: str, clicked: Callable[[], object], *classes: str, tooltip: str = "") -> Button:
    made = styled(Button(description=label, tooltip=tooltip), "button", *classes)
    made.on_click(lambda _: clicked())
    return made


# Text is sent when its box loses focus, so just ahead of a click. Sent key by key it is throttled,
# and the click could overtake the last keys.
def text_box(placeholder: str, value: str = "", label: str = "") -> Text:
    box = Text(value, placeholder=placeholder, description=label, continuous_update=False)
    return styled(box, "text")


def editor(value: str, placeholder: str = "") -> Textarea:
    rows = min(max(value.count("\n") + 2, 4), 14)
    box = Textarea(value, placeholder=placeholder, rows=rows, continuous_update=False)
    return styled(box, "editor")


def set_visible(widget: Widget, visible: bool) -> None:
    widget.layout.display = None if visible else "none"


def refill(box: Box, children: Iterable[Widget] = ()) -> None:
    """The old children are closed, so a late click on one of them does nothing."""
    old, box.children = box.children, tuple(children)
    for child in old:
        dispose(child)


def dispose(widget: Widget) -> None:
    owned = [getattr(widget, name, None) for name in ("layout", "style")]
    owned += getattr(widget, "children", ())
    widget.close()
    for part in owned:
        if isinstance(part, Widget):
            dispose(part)


class Problem:
    """Where a refused action says why."""

    def __init__(self) -> None:
        self.widget = html()

    def show(self, text: str) -> None:
        self.widget.value = f'<div class="agl-problem" role="alert">✕ {escape(text)}</div>'

    def clear(self) -> None:
        self.widget.value = ""
