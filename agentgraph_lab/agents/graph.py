"""The wiring of the agents, and the one operation: run from the start, reusing what is recorded."""

from collections.abc import Callable
from functools import cache
from typing import Any, TypedDict

from langgraph.graph import END, START, StateGraph
from langgraph.runtime import Runtime
from langsmith import tracing_context

from agentgraph_lab.agents import coordinator, evaluator, executor, gate, planner, reporter
from agentgraph_lab.agents.run import Run
from agentgraph_lab.agents.voice import in_its_language
from agentgraph_lab.errors import Cancelled, InputError

# Each agent says what it came to; its routes say where that leads.
AGENTS: dict[str, tuple[Callable[[Run], str], dict[str, str]]] = {
    "coordinator": (
        coordinator.ground,
        {"goal": "planner", "human_intervene": "gate", "declined": "reporter"},
    ),
    "planner": (planner.plan, {"planned": "writer"}),
    "writer": (executor.write, {"written": "gate"}),
    "gate": (gate.guard, {"open": "executor", "closed": "reporter"}),
    "executor": (executor.execute, {"executed": "evaluator", "repaired": "gate"}),
    "evaluator": (
        evaluator.evaluate,
        {
            "continue": "gate",
            "backtrack": "gate",
            "branch": "planner",
            "human_intervene": "gate",
            "terminate": "reporter",
            "without_model": "coordinator",
        },
    ),
    "reporter": (reporter.report, {"reported": END}),
}


class State(TypedDict):
    route: str


def _node(agent: Callable[[Run], str]) -> Any:
    def node(state: State, runtime: Runtime[Run]) -> State:
        runtime.context.check_cancel()
        return {"route": agent(runtime.context)}

    return node


@cache
def compiled() -> Any:
    graph = StateGraph(State, context_schema=Run)
    graph.add_edge(START, "coordinator")
    for name, (agent, routes) in AGENTS.items():
        graph.add_node(name, _node(agent))
        graph.add_conditional_edges(name, lambda state: state["route"], dict(routes.items()))
    return graph.compile()


@in_its_language
def advance(run: Run) -> None:
    """Run until the gate interrupts, the run ends, or it is stopped."""
    run.begin()
    config = {"recursion_limit": 20 * run.limits.max_steps + 20}
    try:
        # A tracing switch left in the environment must not send a private run anywhere.
        with tracing_context(enabled=False):
            state = compiled().invoke({"route": ""}, config, context=run)
        if "__interrupt__" in state:
            run.now.status = "waiting"
    except InputError as error:
        # LangGraph notes which of its tasks raised, which tells a user nothing.
        error.__notes__ = []
        raise
    except (Cancelled, KeyboardInterrupt):
        run.cancel.set()
        reporter.report_stopped(run)
