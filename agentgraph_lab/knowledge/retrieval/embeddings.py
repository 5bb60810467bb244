"""Where vectors come from: a configured endpoint, else the local model, else nowhere."""

import json
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import numpy as np
from numpy.typing import NDArray

from agentgraph_lab.errors import AgentGraphError
from agentgraph_lab.settings import environment
from agentgraph_lab.store.runs import Store

Vectors = NDArray[np.float32]
REPOSITORY = "Xenova/all-MiniLM-L6-v2"
FILES = ("onnx/model_quantized.onnx", "tokenizer.json")
MAX_TOKENS = 256
# The most that some providers take in one request.
BATCH = 10
SECONDS = 10


class EmbeddingError(AgentGraphError):
    """Vectors cannot be had. The message never holds a key, a URL's secrets or a server's words."""


class Embedder(ABC):
    remote = False

    @property
    @abstractmethod
    def name(self) -> str: ...

    def reads(self, text: str) -> bool:
        """Whether its vector for this text would mean anything."""
        return True

    @abstractmethod
    def embed(self, texts: Sequence[str]) -> Vectors: ...


@dataclass(frozen=True)
class LocalModel(Embedder):
    home: Path

    @property
    def name(self) -> str:
        return "all-MiniLM-L6-v2"

    @property
    def folder(self) -> Path:
        return self.home / "models" / self.name

    @property
    def present(self) -> bool:
        return all((self.folder / file).is_file() for file in FILES)

    def download(self) -> None:
        from huggingface_hub import hf_hub_download

        try:
            Store(self.home).make_folder("models")
            for file in FILES:
                hf_hub_download(REPOSITORY, file, local_dir=self.folder, token=False)
        except Exception as error:
            cause = type(error).__name__
            raise EmbeddingError(f"{REPOSITORY} could not be downloaded ({cause})") from None

    def reads(self, text: str) -> bool:
        """It knows English, and finds all texts of another script alike."""
        letters = [character for character in text if character.isalpha()]
        return sum(character.isascii() for character in letters) > 0.7 * len(letters)

    def embed(self, texts: Sequence[str]) -> Vectors:
        try:
            tokenizer, session = _loaded(self.folder)
        except Exception as error:
            raise EmbeddingError(
                f"the model in {self.folder} cannot be loaded ({type(error).__name__}); "
                "delete that folder and run set-up again"
            ) from None
        vectors = []
        # One at a time: in a quantised model, a text's vector depends on the rest of its batch.
        for text in texts:
            ids = np.array([tokenizer.encode(text).ids], dtype=np.int64)
            inputs = {"attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
            vectors.append(session.run(None, {"input_ids": ids, **inputs})[0][0].mean(axis=0))
        return np.array(vectors, dtype=np.float32)


@cache
def _loaded(folder: Path) -> tuple[Any, Any]:
    import onnxruntime
    from tokenizers import Tokenizer, Truncation

    onnxruntime.disable_telemetry_events()
    tokenizer = Tokenizer.from_file(str(folder / FILES[1]))
    tokenizer.padding = None
    tokenizer.truncation = Truncation(max_length=MAX_TOKENS)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads, options.log_severity_level = 1, 3
    model = str(folder / FILES[0])
    session = onnxruntime.InferenceSession(model, options, ["CPUExecutionProvider"])
    return tokenizer.compile(), session


@dataclass(frozen=True)
class Endpoint(Embedder):
    """An OpenAI-compatible `/embeddings`."""

    model: str
    url: str = field(repr=False)
    key: str = field(repr=False)
    remote = True

    @property
    def name(self) -> str:
        return f"{self.model} at {urlsplit(self.url).netloc.rpartition('@')[2]}"

    def embed(self, texts: Sequence[str]) -> Vectors:
        # The OpenAI client would add what it finds in OPENAI_* variables, and is slow to import.
        import httpx

        headers = {"Authorization": f"Bearer {self.key}"} if self.key else {}
        vectors = []
        try:
            with httpx.Client(base_url=self.url, headers=headers, timeout=SECONDS) as client:
                for start in range(0, len(texts), BATCH):
                    batch = list(texts[start : start + BATCH])
                    reply = client.post("embeddings", json={"model": self.model, "input": batch})
                    if not reply.is_success:
                        raise EmbeddingError(f"{self.name} answered HTTP {reply.status_code}")
                    rows = sorted(json.loads(reply.content)["data"], key=lambda row: row["index"])
                    vectors += [row["embedding"] for row in rows]
            found = np.array(vectors, dtype=np.float32)
            if found.ndim != 2 or len(found) != len(texts) or not np.isfinite(found).all():
                raise ValueError
        except (httpx.HTTPError, httpx.InvalidURL) as error:
            raise EmbeddingError(f"{self.name} gave no answer ({type(error).__name__})") from None
        except (LookupError, TypeError, ValueError):
            raise EmbeddingError(f"{self.name} did not answer with a vector a text") from None
        return found


def configured_endpoint() -> Endpoint | None:
    """From the environment and `.env` only, so a workspace cannot choose where text goes."""
    values = environment()
    model, url, key = (values.get(f"EMBEDDING_{n}", "") for n in ("MODEL", "BASE_URL", "API_KEY"))
    if not model and not url:
        return None
    if not model or not url:
        raise EmbeddingError("EMBEDDING_MODEL and EMBEDDING_BASE_URL must both be set")
    try:
        parts = urlsplit(url)
    except ValueError:
        parts = urlsplit("")
    if parts.scheme not in ("http", "https") or not parts.hostname:
        raise EmbeddingError("EMBEDDING_BASE_URL must be an http:// or https:// address")
    return Endpoint(model, url, key)


def current_embedder(home: Path) -> Embedder | None:
    local = LocalModel(home)
    return configured_endpoint() or (local if local.present else None)
