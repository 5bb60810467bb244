"""Follows a page as a reader would: block by block, in one shell and one folder.

| After the fence | The block |
|---|---|
| `python` | Is a cell. A line that ends in `# → VALUE` must have that value |
| `sh` | Is commands. `agentgraph` and `jupyter` run; installs must name what the project has |
| `text` | Is what the block before it printed, with `...` for anything |
| `yaml`, `json` or `python`, with `title="PATH"` | Is a file, which a later block must use |
| `text diagram` | Is a picture |

A file under `agentgraph_lab/` is added to a copy of the package, which later commands then use.
Any other block fails.
"""

import ast
import io
import os
import re
import shlex
import shutil
import subprocess
import sys
import tomllib
from contextlib import redirect_stdout
from pathlib import Path

from IPython.utils.capture import capture_output
from manual.pages import ROOT
from nbconvert.nbconvertapp import NbConvertApp

from agentgraph_lab.cli import main

PACKAGE = "agentgraph_lab"
FILE = re.compile(r'(?:yaml|json|python) title="(.+)"')
SHOWN = re.compile(r"(?m)^(.*\S)  # → (.*)$")
URL = re.compile(r"\b(?!sqlite|duckdb)[a-z+]+://[^\s\"']+")


class Session:
    def __init__(self, shell):
        self.shell = shell
        # What to run in place of a page's text, such as a test server's address for an example's.
        self.stand_ins = {}
        self.printed = None
        self.unused_files = []

    def follow(self, blocks):
        for block in blocks:
            try:
                self._take(block.info, self._local(block.text))
            except BaseException as error:
                error.add_note(f"In the block at {block.place}")
                raise
        assert not self.unused_files, f"No example uses {self.unused_files}"

    def _local(self, text):
        for shown, real in self.stand_ins.items():
            text = text.replace(shown, real)
        for url in URL.findall(text):
            assert re.search(r"[/@]127\.0\.0\.1:", url), f"{url} needs a test server to stand in"
        return text

    def _take(self, info, text):
        if file := FILE.fullmatch(info):
            self._write(Path(file[1]), text)
        elif info in ("python", "sh"):
            self.printed = self._cell(text) if info == "python" else self._commands(text)
            self.unused_files = []
        elif info == "text":
            parts = [re.escape(" ".join(part.split())) for part in text.split("...")]
            printed = " ".join(self.printed.split())
            assert re.fullmatch(".*".join(parts), printed), f"This was printed: {printed}"
        else:
            assert info == "text diagram", f"A block marked {info!r} cannot be run"

    def _write(self, path, text):
        if path.parts[0] == PACKAGE:
            if not Path(PACKAGE).exists():
                shutil.copytree(ROOT / PACKAGE, PACKAGE)
            text = (path.read_text(encoding="utf-8") if path.exists() else "") + text
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, encoding="utf-8")
        self.unused_files.append(str(path))

    def _cell(self, text):
        checked = []

        def check(value, shown):
            checked.append(shown)
            assert value == ast.literal_eval(shown), f"The page shows {shown}, but it is {value!r}"

        self.shell.user_ns["_check"] = check
        cell = SHOWN.sub(lambda line: f"_check(({line[1]}), {line[2]!r})", text)
        with capture_output() as captured:
            result = self.shell.run_cell(cell)
        result.raise_error()
        assert len(checked) == text.count("# →"), "A value that is shown was not checked"
        return captured.stdout

    def _commands(self, text):
        lines = [shlex.split(line, comments=True) for line in text.replace("\\\n", "").splitlines()]
        return "".join(self._command(words) for words in lines if words)

    def _command(self, words):
        match words:
            case ["agentgraph", *arguments] if Path(PACKAGE).exists():
                code = f"import sys, {PACKAGE}.cli as cli; sys.exit(cli.main())"
                return _python("-c", code, *arguments)
            case ["agentgraph", *arguments]:
                with redirect_stdout(io.StringIO()) as printed:
                    status = main(arguments)
                assert status == 0, f"It ends with status {status}: {printed.getvalue()}"
                return printed.getvalue()
            case ["jupyter", "nbconvert", *arguments]:
                application = NbConvertApp()
                application.initialize(arguments)
                application.start()
            case ["make", target]:
                assert re.search(rf"(?m)^{target}:", (ROOT / "Makefile").read_text())
            case ["pip", "install", wanted] | ["uv", "pip", "install", wanted]:
                _require_declared(wanted)
            case ["conda", "env", "create", "-f", file]:
                assert (ROOT / file).is_file()
            case _:
                raise AssertionError(f"The command {shlex.join(words)} cannot be run")
        return ""


def _python(*arguments):
    environment = os.environ | {"PYTHONUTF8": "1"}
    done = subprocess.run(
        [sys.executable, *arguments], capture_output=True, encoding="utf-8", env=environment
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def _require_declared(wanted):
    """The clone with extras that it has, or a package that one of those extras installs."""
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    extras = project["optional-dependencies"]
    if own := re.fullmatch(r"\.\[(.+)\]", wanted):
        assert set(own[1].split(",")) <= set(extras), f"The project has no extra {own[1]}"
    else:
        assert wanted.split(">")[0] in [name for names in extras.values() for name in names]
