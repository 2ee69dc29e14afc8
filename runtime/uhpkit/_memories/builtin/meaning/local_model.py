"""An embedder in this process: a sentence model in ONNX form, from a folder or a hub."""

import json
import os
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from huggingface_hub import hf_hub_download
from huggingface_hub.errors import EntryNotFoundError
from tokenizers import Tokenizer, Truncation

from uhpkit._memories.builtin.meaning.encoding import Floats
from uhpkit._util import threads
from uhpkit_api.errors import UHPError

_MAX_TOKENS = 512


class LocalModel:
    """Loads the model at once, so that a wrong name stops the server from starting."""

    concurrency = 1

    def __init__(self, name: str) -> None:
        # Its releases report on their use, unless this is set before they are loaded.
        os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
        import onnxruntime  # type: ignore[import-untyped]

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1  # A backlog must not take every core.
        try:
            tokenizer = Tokenizer.from_file(_file(name, "tokenizer.json"))
            tokenizer.truncation = Truncation(max_length=_MAX_TOKENS)
            self._tokenizer = tokenizer.compile()
            self._session = onnxruntime.InferenceSession(
                _file(name, "onnx/model.onnx"), options, ["CPUExecutionProvider"]
            )
            self._inputs = [each.name for each in self._session.get_inputs()]
            self._uses_first_token = _uses_first_token(name)
            self._vector("hello")
        except Exception as error:  # These libraries' errors share no base.
            raise UHPError(
                f"embedder_model {name!r} could not be loaded: {error}\n"
                "Name a folder or a Hugging Face repository that has tokenizer.json and "
                "onnx/model.onnx, or set embedder_url if an endpoint serves this model."
            ) from error

    async def embed(self, texts: Sequence[str]) -> Floats:
        # One at a time needs no padding, and can be cancelled between texts.
        return np.array([await threads.run_computation(self._vector, t) for t in texts])

    def _vector(self, text: str) -> Floats:
        tokens = self._tokenizer.encode(text, padding=None)
        known = {
            "input_ids": tokens.ids,
            "attention_mask": tokens.attention_mask,
            "token_type_ids": tokens.type_ids,
        }
        inputs = {name: np.array([known[name]], np.int64) for name in self._inputs}
        output: Floats = self._session.run(None, inputs)[0][0]
        if output.ndim == 2:  # It has a vector for each token.
            output = output[0] if self._uses_first_token else output.mean(axis=0)
        return output


def _file(model: str, name: str) -> Path:
    """Return one of a model's files, which is downloaded once if the model is on the hub."""
    folder = Path(model).expanduser()
    if not folder.is_dir():
        return Path(hf_hub_download(model, name))
    if not (folder / name).is_file():
        raise FileNotFoundError(f"it has no {name}")
    return folder / name


def _uses_first_token(model: str) -> bool:
    """Say whether Sentence Transformers would take the first token's vector, not the mean."""
    try:
        pooling = json.loads(_file(model, "1_Pooling/config.json").read_bytes())
    except (FileNotFoundError, EntryNotFoundError):
        return False
    return bool(pooling.get("pooling_mode_cls_token"))
