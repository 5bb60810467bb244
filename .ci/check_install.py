"""Uses the project as it is installed, in a clean environment outside the checkout.

    python .ci/check_install.py wheel     # builds the wheel and installs it
    python .ci/check_install.py git       # installs the last commit by its git URL
    python .ci/check_install.py FOLDER    # an environment that already has it, such as conda's

`agentgraph lab` must serve every example notebook, and each must run and export as a report.
"""

import json
import os
import secrets
import subprocess
import sys
import tempfile
import time
import urllib.request
import venv
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parent.parent
START_SECONDS = 180


def installed(how: str, scratch: Path) -> Path:
    """The folder of a new environment."""
    environment = scratch / "environment"
    venv.create(environment, with_pip=True)
    pip = [environment / "bin" / "python", "-m", "pip", "--quiet"]
    # Before version 24, pip refuses a URL with no host.
    url = f"git+{CHECKOUT.as_uri()}".replace("://", "://localhost", 1)
    if how == "wheel":
        subprocess.run([*pip, "wheel", "--no-deps", "--wheel-dir", scratch, CHECKOUT], check=True)
        url = next(scratch.glob("*.whl")).as_uri()
    wanted = f"agentgraph-lab[examples] @ {url}"
    # CI keeps to the tested versions. A user gets the newest.
    pins = ["--constraint", CHECKOUT / "constraints.txt"] if os.environ.get("CI") else []
    subprocess.run([*pip, "install", "--no-compile", *pins, wanted], cwd=scratch, check=True)
    return environment


def enter(environment: Path, work: Path) -> None:
    """Leave behind the checkout, the user's Jupyter settings and any model or server."""
    work.mkdir()
    os.chdir(work)
    for name in list(os.environ):
        if name.startswith(("PYTHON", "AGENTGRAPH_", "LLM_", "NEO4J_", "PROMETHEUS_", "JUPYTER")):
            del os.environ[name]
    for name in ("JUPYTER_CONFIG_DIR", "JUPYTER_DATA_DIR", "JUPYTER_RUNTIME_DIR", "IPYTHONDIR"):
        os.environ[name] = str(work.parent / name.lower())
    os.environ["PATH"] = f"{environment / 'bin'}{os.pathsep}{os.environ['PATH']}"


def served_notebooks() -> set[str]:
    token = secrets.token_hex(16)
    options = ["--no-browser", "--ip=127.0.0.1", "--port=0", f"--IdentityProvider.token={token}"]
    with subprocess.Popen(["agentgraph", "lab", *options, "--log-level=WARN"]) as lab:
        try:
            address = f"http://127.0.0.1:{port_of(lab)}"
            page, listing = (
                urllib.request.urlopen(f"{address}/{path}?token={token}", timeout=60).read()
                for path in ("lab", "api/contents")
            )
        finally:
            lab.terminate()
    for extension in (b"jupyter-cytoscape", b"jupyterlab-manager", b"ipylab"):
        if extension not in page:
            sys.exit(f"JupyterLab lacks the extension {extension.decode()}.")
    return {entry["name"] for entry in json.loads(listing)["content"]}


def port_of(lab: subprocess.Popen[bytes]) -> int:
    deadline = time.monotonic() + START_SECONDS
    while lab.poll() is None and time.monotonic() < deadline:
        for info in Path(os.environ["JUPYTER_RUNTIME_DIR"]).glob("jpserver-*.json"):
            with suppress(ValueError):
                return json.loads(info.read_text())["port"]
        time.sleep(0.2)
    sys.exit("`agentgraph lab` did not start.")


def export(name: str) -> None:
    notebook = Path("agentgraph-notebooks", name)
    report = notebook.with_suffix(".html")
    subprocess.run(["agentgraph", "report", notebook, "-o", report, "--execute"], check=True)
    if "[s" not in report.read_text("utf-8"):
        sys.exit(f"The report of {name} holds no answer that cites a step.")


def main(how: str) -> None:
    examples = {path.name for path in (CHECKOUT / "notebooks").glob("*.ipynb")}
    with tempfile.TemporaryDirectory(prefix="agentgraph-install-") as folder:
        scratch = Path(folder)
        environment = installed(how, scratch) if how in ("wheel", "git") else Path(how).resolve()
        enter(environment, scratch / "work")
        if missing := examples - served_notebooks():
            sys.exit(f"`agentgraph lab` does not serve {sorted(missing)}.")
        with ThreadPoolExecutor(2) as pool:
            list(pool.map(export, sorted(examples)))
    print(f"{how}: JupyterLab started, and {len(examples)} notebooks ran and exported.")


if __name__ == "__main__":
    main(sys.argv[1] if len(sys.argv) == 2 else sys.exit(__doc__))
