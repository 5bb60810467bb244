"""A real server with a tiny model. It proves the protocol and survival of nonsense only."""

import os
import shutil
import socket
import subprocess
import time

import pytest
from tables import QUESTION, causes, orders

from agentgraph_lab.investigation import prepare

FILES = ["config.json", "model.safetensors", "special_tokens_map.json", "tokenizer*.json"]
PARAMETERS = {"num_thread": 1, "num_predict": 60, "num_ctx": 4096, "seed": 1}


@pytest.fixture
def ollama(tmp_path, monkeypatch):
    program = shutil.which("ollama")
    if program is None:
        pytest.skip("ollama is not on PATH")
    from huggingface_hub import snapshot_download

    weights = tmp_path / "weights"
    snapshot_download(
        "HuggingFaceTB/SmolLM2-135M-Instruct", allow_patterns=FILES, local_dir=weights
    )
    lines = [f"FROM {weights}", *(f"PARAMETER {k} {v}" for k, v in PARAMETERS.items())]
    (tmp_path / "Modelfile").write_text("\n".join(lines))
    with socket.socket() as free:
        free.bind(("127.0.0.1", 0))
        host = f"127.0.0.1:{free.getsockname()[1]}"
    env = os.environ | {"OLLAMA_HOST": host, "OLLAMA_NO_CLOUD": "1", "HOME": str(tmp_path)}
    quiet = {"env": env, "stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    server = subprocess.Popen([program, "serve"], **quiet)
    try:
        while server.poll() is None and subprocess.call([program, "list"], **quiet):
            time.sleep(0.2)
        subprocess.check_call([program, "create", "tiny", "-f", tmp_path / "Modelfile"], **quiet)
        settings = {"MODEL": "tiny", "BASE_URL": f"http://{host}/v1", "CONTEXT": "4096"}
        for name, value in (settings | {"SECONDS": "600", "MAX_CALLS": "2"}).items():
            monkeypatch.setenv(f"LLM_{name}", value)
        yield
    finally:
        server.terminate()
        server.wait()
        shutil.rmtree(tmp_path / ".ollama", ignore_errors=True)
        shutil.rmtree(weights)


def test_a_tiny_local_model_cannot_spoil_the_answer(ollama):
    inv = prepare(QUESTION, {"orders": orders()}, review="none")
    inv._run.watched = True
    inv.resume()
    first = inv.prompts[0]
    assert first["reply"].lstrip().startswith("{")
    assert min(first["input_tokens"], first["output_tokens"]) > 0
    assert causes(inv).subject.iloc[0] == {"region": "West", "channel": "web"}
    assert "tiny at 127.0.0.1" in inv.answer
