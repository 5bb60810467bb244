"""`%%investigate` and `%agentgraph`. The engine is imported on first use, to keep loading quick."""

from argparse import Namespace
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import fields, replace

from IPython.core.error import UsageError
from IPython.core.interactiveshell import InteractiveShell
from IPython.core.magic import Magics, cell_magic, line_magic, magics_class, no_var_expand
from traitlets import Enum, Int

from agentgraph_lab.errors import AgentGraphError
from agentgraph_lab.loading import long_lived
from agentgraph_lab.notebook import arguments
from agentgraph_lab.settings import REVIEW_MODES, Limits, load_settings


def _limit(meaning: str) -> "Int[int | None, int | None]":
    text = f"{meaning} None leaves it to the environment."
    trait: Int[int | None, int | None] = Int(None, allow_none=True, min=1, help=text)
    return trait.tag(config=True)


@contextmanager
def _one_line_errors() -> Iterator[None]:
    try:
        yield
    except AgentGraphError as error:
        raise UsageError(" ".join(str(error).split())) from None


def _model(word: str, namespace: dict[str, object]) -> object:
    """A variable counts only if it holds a chat model, since any word could name a model."""
    held = namespace.get(word.strip("{}"))
    return held if hasattr(held, "invoke") else arguments.filled(word, namespace)


@magics_class
class AgentGraph(Magics):
    """Set defaults with `%config AgentGraph.review = "steps"`."""

    shell: InteractiveShell

    review = Enum(REVIEW_MODES, "auto", help="What waits for approval.").tag(config=True)
    max_steps = _limit("The most steps in a chain.")
    query_seconds = _limit("The longest that one query may take.")
    max_question_length = _limit("The most characters in a question.")
    max_nodes = _limit("The most nodes drawn in a graph.")
    max_rows = _limit("The most rows kept of one step's result.")
    max_input_rows = _limit("The most edges or metric samples that one step holds in memory.")
    python_seconds = _limit("The longest that a Python step may take.")
    python_megabytes = _limit("The most memory that a Python step may use.")

    @no_var_expand
    @cell_magic
    def investigate(self, line: str, cell: str) -> None:
        """Investigate the question in the cell. `{{ name }}` inserts a notebook variable.

        %%investigate [DATA ...] [-w WORKSPACE] [-o NAME] [--review MODE] [--pattern NAME]
                      [-p KEY=VALUE ...] [--model NAME | --no-model] [--deep] [--fresh]
                      [--after INV]

        DATA       a variable or a path, or name=either. Left out: the DataFrames that match
        -w         a workspace, by name or folder
        -o         bind the investigation to NAME, as well as to _inv
        --review   auto, plan, steps or none: what waits for your approval
        --pattern  use this pattern; %agentgraph patterns lists them
        -p         override the reading: -p period=2024-03 -p where="region = 'West'"
        --model    a language model's name, or a variable that holds a LangChain chat model
        --no-model use no language model
        --deep     let the model think harder and take more steps
        --fresh    take over no earlier reply, edit, approval or model reply
        --after    follow up an investigation, by variable or id
        """
        namespace = self.shell.user_ns
        options = arguments.parse_investigate(line)
        question = arguments.filled(cell, namespace).strip()
        params = arguments.parameters(options.params, namespace)

        with long_lived():
            from agentgraph_lab.investigation import prepare
            from agentgraph_lab.notebook import outputs, variables

        with _one_line_errors():
            workspace = variables.named_workspace(options.workspace, namespace)
            data = variables.named_data(options.data, namespace) if options.data else None
            after = None
            if options.after:
                after = variables.earlier_investigation(options.after, namespace, self.limits())
            elif data is None and not workspace:
                data = variables.matching_frames(question, namespace)
            investigation = prepare(
                question,
                data,
                workspace=workspace,
                pattern=options.pattern,
                params=params,
                review=options.review or (None if after else self.review),
                model=options.model and _model(options.model, namespace),
                deep=options.deep,
                fresh=options.fresh,
                after=after,
                limits=self.limits(),
            )
            outputs.run_and_show(investigation, self.shell, options.output)

    @no_var_expand
    @line_magic
    def agentgraph(self, line: str) -> object:
        """Look after investigations and workspaces.

        %agentgraph status               the store's place and size, and the settings
        %agentgraph history [WORDS]      past investigations, as a DataFrame
        %agentgraph resume ID [-o NAME]  go on with a stored run
        %agentgraph delete ID...         remove stored runs
        %agentgraph setup NAME DATA...   make a workspace, or bring it up to date
                    [--stage STAGE] [--no-download] [-o VARIABLE]
        %agentgraph review -w WORKSPACE  the forms for meanings, metrics and causal edges

        These take DATA... or -w WORKSPACE:

        %agentgraph schema               how each column is understood
        %agentgraph graph [--around X]   the knowledge graph, or one node's neighbours
        %agentgraph patterns             the kinds of investigation
        %agentgraph examples             questions worth asking
        """
        namespace = self.shell.user_ns
        options = arguments.parse_command(line, namespace)

        with long_lived():
            from agentgraph_lab.investigation import history
            from agentgraph_lab.notebook import commands, outputs, variables

        with _one_line_errors():
            match options.command:
                case "history":
                    return history(" ".join(options.words))
                case "setup":
                    self._set_up(options)
                case "schema" | "graph" | "patterns" | "examples" | "review":
                    return self._look(options)
                case "resume":
                    stored = variables.stored_investigation(options.id, namespace, self.limits())
                    outputs.run_and_show(stored, self.shell, options.output)
                case "delete":
                    print(commands.delete(options.ids))
                case _:
                    print(commands.status(self.review, self.limits()))
        return None

    def _set_up(self, options: Namespace) -> None:
        from agentgraph_lab.investigation import setup
        from agentgraph_lab.notebook import variables
        from agentgraph_lab.notebook.workspace.showing import show_review

        data = variables.named_data(options.data, self.shell.user_ns) or None
        workspace = setup(options.name, data, stages=options.stages, download=options.download)
        if options.output:
            self.shell.user_ns[options.output] = workspace
        show_review(self.shell, workspace)

    def _look(self, options: Namespace) -> object:
        from agentgraph_lab.notebook import commands, variables
        from agentgraph_lab.notebook.workspace import showing

        namespace = self.shell.user_ns
        data = variables.named_data(getattr(options, "data", []), namespace)
        workspace = variables.named_workspace(options.workspace, namespace)
        match options.command:
            case "schema":
                return commands.schema(data, workspace)
            case "patterns":
                return commands.patterns(workspace)
            case "examples":
                return commands.examples(data, workspace)
            case "graph":
                graph = commands.graph(data, workspace)
                showing.show_graph(self.shell, graph, options.around, self.limits().max_nodes)
            case _ if workspace:
                showing.show_review(self.shell, workspace)
        return None

    def limits(self) -> Limits:
        chosen = {limit.name: getattr(self, limit.name) for limit in fields(Limits)}
        return replace(load_settings().limits, **{k: v for k, v in chosen.items() if v is not None})
