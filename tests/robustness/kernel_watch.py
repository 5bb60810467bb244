"""A real kernel, driven as JupyterLab drives it, and counts of what it holds."""

import json
import os
from contextlib import contextmanager
from pathlib import Path

from jupyter_client.manager import start_new_kernel

WIDGET = "application/vnd.jupyter.widget-view+json"
PATIENCE = 180


def census():
    """Runs in the kernel."""
    import gc

    import comm
    import psutil

    gc.collect()
    objects, process = gc.get_objects(), psutil.Process()
    from ipywidgets import Widget

    from agentgraph_lab.agents.run import Run

    return {
        "threads": process.num_threads(),
        "descriptors": process.num_fds(),
        "comms": len(comm.get_comm_manager().comms),
        "widgets": sum(issubclass(type(o), Widget) for o in objects),
        "runs": sum(type(o) is Run for o in objects),
        "objects": len(objects),
        "megabytes": process.memory_info().rss / 2**20,
    }


class Notebook:
    def __init__(self, client):
        self._client = client

    def run(self, code, cell="scratch", deleted=()):
        """The messages that the cell sends. `deleted` names cells removed since the last one."""
        content = {"code": code, "silent": False, "allow_stdin": True, "store_history": True}
        about = {"cellId": cell, "deletedCells": list(deleted)}
        sent = self._send("execute_request", content, about)
        reply = self._client.get_shell_msg(timeout=PATIENCE)["content"]
        assert reply["status"] == "ok", reply
        return sent

    def click(self, shown, label):
        """Press a button of the widget that these messages showed."""
        opened = [m["content"] for m in shown if m["msg_type"] == "comm_open"]
        button = [c for c in opened if c["data"]["state"].get("description") == label][-1]
        data = {"method": "custom", "content": {"event": "click"}}
        self._send("comm_msg", {"comm_id": button["comm_id"], "data": data})

    def value(self, expression):
        sent = self.run(f"print(__import__('json').dumps({expression}))")
        return json.loads("".join(m["content"]["text"] for m in sent if m["msg_type"] == "stream"))

    def census(self):
        return self.value("__import__('robustness.kernel_watch').kernel_watch.census()")

    def _send(self, kind, content, metadata=None):
        request = self._client.session.msg(kind, content, metadata=metadata)
        self._client.shell_channel.send(request)
        sent = []
        while not sent or sent[-1]["content"].get("execution_state") != "idle":
            message = self._client.get_iopub_msg(timeout=PATIENCE)
            if message["parent_header"].get("msg_id") == request["header"]["msg_id"]:
                sent.append(message)
        return sent


@contextmanager
def notebook(folder):
    paths = [str(Path(__file__).parents[1]), os.environ.get("PYTHONPATH")]
    places = {
        "AGENTGRAPH_HOME": str(folder / "store"),
        "IPYTHONDIR": str(folder / "ipython"),
        "PYTHONPATH": os.pathsep.join(filter(None, paths)),
    }
    manager, client = start_new_kernel(PATIENCE, cwd=folder, env=os.environ | places)
    try:
        opened = Notebook(client)
        opened.run("%load_ext agentgraph_lab")
        yield opened
    finally:
        client.stop_channels()
        manager.shutdown_kernel(now=True)
