from itertools import combinations

from agentgraph_lab.knowledge.knowledge_graph import knowledge_graph
from agentgraph_lab.knowledge.workspace.access import opened_data
from agentgraph_lab.notebook.workspace.graph_layout import HEIGHT, WIDTH, drawing_of


def graph_of(workspace):
    with opened_data(workspace.folder) as (_, schema, domain):
        return knowledge_graph(schema, domain)


def test_a_neighbourhood_grows_by_hops(tiny):
    graph = graph_of(tiny)
    near = {"metric:spend", "metric:profit", "table:orders", "column:orders.cost"}
    assert set(graph.neighbourhood(["metric:spend"]).nodes) == near
    assert "table:customers" in graph.neighbourhood(["metric:spend"], hops=2).nodes


def test_a_feedback_loop_is_drawn_with_no_box_on_another_and_within_the_limit(tiny):
    tiny.confirm_edge("profit", "spend")
    tiny.confirm_edge("spend", "revenue")
    drawing = drawing_of(graph_of(tiny), None, 150)
    for (x, y), (other_x, other_y) in combinations(drawing.boxes.values(), 2):
        assert abs(x - other_x) >= WIDTH or abs(y - other_y) >= HEIGHT
    assert sum(stroke.last and stroke.edge.kind == "causes" for stroke in drawing.strokes) == 4
    capped = drawing_of(graph_of(tiny), None, 3)
    assert (len(capped.boxes), capped.left_out) == (3, 3)
