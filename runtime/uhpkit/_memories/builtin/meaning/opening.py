"""Sets up search by meaning as the settings ask. Its libraries are extras."""

from importlib.util import find_spec

from uhpkit._memories.builtin.indexes import Index
from uhpkit._tasks.resources import Resources
from uhpkit_api.errors import UHPError

_EXTRAS = {
    "embeddings": ["numpy"],
    "local-embeddings": ["numpy", "onnxruntime", "tokenizers", "huggingface_hub"],
}


def open_index(resources: Resources) -> Index | None:
    """Return the index of meanings, or None if no embedder is configured."""
    settings = resources.settings
    if not (settings.memories and settings.embedder_model):
        return None
    extra = "embeddings" if settings.embedder_url else "local-embeddings"
    if not all(map(find_spec, _EXTRAS[extra])):
        raise UHPError(
            f'embedder_model needs an extra: in uhpkit, pip install ".[{extra}]"'
        )
    from uhpkit._memories.builtin.meaning.encoding import Embedder, Encoder
    from uhpkit._memories.builtin.meaning.index import MeaningIndex

    embedder: Embedder
    if settings.embedder_url:
        from uhpkit._memories.builtin.meaning.endpoint import Endpoint

        embedder = Endpoint(
            settings.embedder_url, settings.embedder_model, settings.embedder_key
        )
        resources.background.spawn(embedder.close_when_cancelled())
    else:
        from uhpkit._memories.builtin.meaning.local_model import LocalModel

        embedder = LocalModel(settings.embedder_model)
    return MeaningIndex(resources, Encoder(embedder, settings))
