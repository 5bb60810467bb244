"""An OpenAI-compatible server on loopback that gives scripted replies, over real HTTP."""

import json
import threading
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

KEY = "sk-test-3f9a1c77d2"


@dataclass
class Status:
    code: int
    message: str = "scripted error"
    headers: dict = field(default_factory=dict)


@dataclass
class CutOff:
    text: str


@dataclass
class Held:
    """Streams `first`, and the rest only once `release` is set."""

    first: str = ""
    rest: str = ""
    release: threading.Event = field(default_factory=threading.Event)


def step(name, sql, **more):
    return {"name": name, "title": name.replace("_", " ").capitalize(), "sql": sql, **more}


def plan(*steps, **more):
    return {"reasoning": "A query settles it.", "action": "steps", "steps": list(steps), **more}


def finish(answer="", **more):
    return {"reasoning": "That settles it.", "decision": "terminate", "answer": answer, **more}


def mended(query):
    return {"reasoning": "Mended.", "query": query}


class ScriptedModel:
    """A reply is a dict, text, one of the classes above, or a function of the request's body.

    `refuses` may turn a request down before any reply is used up.
    """

    def __init__(self):
        self.script, self.requests, self.headers = [], [], []
        self.refuses = lambda body: None
        self.streams = True
        self._held = []
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.model = self
        self.url = f"http://127.0.0.1:{self._server.server_port}/v1"
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()

    @property
    def environment(self):
        return {"LLM_MODEL": "scripted", "LLM_BASE_URL": self.url, "LLM_API_KEY": KEY}

    def says(self, *replies):
        self.script += replies
        self._held += [reply for reply in replies if isinstance(reply, Held)]

    @property
    def prompts(self):
        return ["\n".join(m["content"] for m in body["messages"]) for body in self.requests]

    def close(self):
        for held in self._held:
            held.release.set()
        self._server.shutdown()
        self._server.server_close()

    def reply_to(self, body):
        if refusal := self.refuses(body):
            return refusal
        reply = self.script.pop(0) if self.script else Status(418, "the script has ended")
        return reply(body) if callable(reply) else reply


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        model = self.server.model
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        model.requests.append(body)
        model.headers.append(dict(self.headers))
        reply = model.reply_to(body)
        if isinstance(reply, Status):
            return self._json(reply.code, {"error": {"message": reply.message}}, reply.headers)
        reason = "length" if isinstance(reply, CutOff) else "stop"
        text = json.dumps(reply) if isinstance(reply, dict) else getattr(reply, "text", reply)
        held = text if isinstance(text, Held) else Held(text)
        if held is not reply:
            held.release.set()
        common = {"id": "1", "created": 0, "model": body["model"]}
        usage = {"prompt_tokens": 100, "completion_tokens": 20, "total_tokens": 120}
        if not (body.get("stream") and model.streams):
            held.release.wait()
            message = {"role": "assistant", "content": held.first + held.rest}
            choices = [{"index": 0, "message": message, "finish_reason": reason}]
            return self._json(200, {**common, "choices": choices, "usage": usage})
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        for content, ending in ((held.first, None), (held.rest, reason)):
            if ending:
                held.release.wait()
            delta = {"role": "assistant", "content": content}
            self._event(
                {**common, "choices": [{"index": 0, "delta": delta, "finish_reason": ending}]}
            )
        self._event({**common, "choices": [], "usage": usage})
        self.wfile.write(b"data: [DONE]\n\n")
        return None

    def _event(self, data):
        self.wfile.write(f"data: {json.dumps(data)}\n\n".encode())
        self.wfile.flush()

    def _json(self, code, data, headers=()):
        content = json.dumps(data).encode()
        self.send_response(code)
        sent = {"Content-Type": "application/json", "Content-Length": len(content), **dict(headers)}
        for name, value in sent.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(content)

    def handle(self):
        try:
            super().handle()
        except ConnectionError:
            self.close_connection = True

    def log_message(self, *_):
        pass
