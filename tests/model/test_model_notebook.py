from engine.test_outputs import run_all
from scripted_model import finish, plan, step

NOTEBOOK = "05-with-a-model.ipynb"


def test_with_no_model_the_notebook_asks_only_what_a_pattern_answers(tmp_path):
    (run,) = run_all(NOTEBOOK, tmp_path)
    assert (run.outcome, run.model) == ("answered", None)


def test_with_a_model_it_asks_a_question_of_its_own(server, tmp_path):
    server.says({"action": "draft"}, {"sentences": []})
    server.says(plan(step("names", "SELECT supplier FROM suppliers")), finish())
    traced, composed = run_all(NOTEBOOK, tmp_path)
    assert (traced.goal.pattern != "composed", composed.outcome) == (True, "answered")
    assert "scripted at" in composed.model
