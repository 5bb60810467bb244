"""What each command does. The engine is imported only by those that need it."""

import argparse
import json
import sys

from agentgraph_lab.errors import InputError

DONE, FAILED, MISUSE, WAITING = 0, 1, 2, 3


def ask(options: argparse.Namespace) -> int:
    from agentgraph_lab.investigation import investigate
    from agentgraph_lab.sources.neo4j.server import default_url

    if not (options.data or options.workspace or default_url()):
        raise InputError("Name the data with --data PATH, or a workspace with -w WORKSPACE.")
    inv = investigate(
        options.question,
        _named_paths(options.data),
        workspace=options.workspace,
        params=dict(_pair(text) for text in options.param),
        review=options.review,
        model=options.model,
        deep=options.deep,
        fresh=options.fresh,
    )
    for text in options.reply:
        inv.reply(text)
    if options.json:
        print(json.dumps(inv.to_dict(), indent=2, allow_nan=False))
    else:
        print(inv.answer)
        if inv.status == "waiting":
            print("\nRun it again with --reply TEXT to answer.", file=sys.stderr)
    return {"done": DONE, "waiting": WAITING}.get(inv.status, FAILED)


def setup(options: argparse.Namespace) -> int:
    from agentgraph_lab import investigation

    name, data = options.name, _named_paths(options.data)
    if options.origin:
        name = investigation.Workspace(options.origin).copy(name)
        if data is None:
            print(name.folder)
            return DONE
    investigation.setup(
        name, data, stages=options.stage, download=options.download, model=options.model
    )
    print(f"Review it in its files, or in a notebook: %agentgraph review -w {options.name}")
    return DONE


def check(options: argparse.Namespace) -> int:
    from agentgraph_lab.investigation import Workspace

    workspace = Workspace(options.workspace)
    workspace.check()
    print(f"No mistakes in {workspace.folder}.")
    return DONE


def load(options: argparse.Namespace) -> int:
    from agentgraph_lab.investigation import load_graph

    data = _named_paths(options.data)
    written = load_graph(data, workspace=options.workspace, to=options.to, replace=options.replace)
    print(written.to_string(index=False))
    return DONE


def report(options: argparse.Namespace) -> int:
    from agentgraph_lab.notebook.export import assembly, notebook_file
    from agentgraph_lab.report.export.files import destination, write_report

    path = options.notebook
    notebook = notebook_file.read_notebook(path)
    target = destination(options.output or path.with_suffix(".html"))
    if options.execute:
        notebook_file.execute(notebook, path.parent)
    elif notebook_file.was_never_run(notebook):
        raise InputError(f"{path} has no outputs. Run and save it, or add --execute.")
    report = assembly.notebook_report(
        notebook, path.stem, path.parent, code=options.code, row_level=options.row_level
    )
    write_report(report, target)
    for number, run in enumerate(report.runs, start=1):
        if run["status"] != "done":
            print(f"Investigation {number} is marked as {run['status']}.", file=sys.stderr)
    print(target)
    return DONE


def _pair(text: str) -> tuple[str, str]:
    key, equals, value = text.partition("=")
    if not equals:
        raise InputError(f"A parameter is KEY=VALUE, not {text!r}.")
    return key.strip(), value


def _named_paths(texts: list[str]) -> dict[str, str] | str | None:
    from agentgraph_lab.sources.opening import name_of, split_name

    paths: dict[str, str] = {}
    for name, path in map(split_name, texts):
        if not name and len(texts) == 1:
            return path
        name = name or name_of(path)
        if name in paths:
            raise InputError(f"Two files would both be called {name}. Name them: NAME=PATH.")
        paths[name] = path
    return paths or None
