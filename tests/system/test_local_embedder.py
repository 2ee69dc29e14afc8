"""Search by meaning with a real local model, from the hub and from a folder."""

import json
from pathlib import Path

import pytest
from huggingface_hub import hf_hub_download

MODEL = "Xenova/all-MiniLM-L6-v2"
# No question shares a word with its answer.
ANSWERS = {
    "Which pet lives here?": "We adopted a small beagle last spring.",
    "What food must be avoided?": "Ada is allergic to peanuts and shellfish.",
    "How do I commute?": "Every morning the train takes me to the office.",
}


@pytest.fixture
def protocol_version():
    return "2026-10-19"


def folder_with_the_model(folder):
    for name in ("tokenizer.json", "onnx/model.onnx"):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).symlink_to(Path(hf_hub_download(MODEL, name)))
    return folder


@pytest.mark.parametrize(
    ("deployment", "source"),
    [("single", "hub"), ("single", "folder"), ("single", "cls"), ("cluster", "hub")],
)
def test_a_question_finds_its_answer_in_other_words(start, tmp_path, source):
    model = MODEL if source == "hub" else folder_with_the_model(tmp_path / "model")
    if source == "cls":
        (model / "1_Pooling").mkdir()
        pooling = json.dumps({"pooling_mode_cls_token": True})
        (model / "1_Pooling/config.json").write_text(pooling)
    wire = start(embedder_model=str(model), max_embedder_seconds=60)
    path = "/v1/memories/" + wire.post("/v1/memories", json={"name": "m"}).json()["id"]
    # The last has more tokens in a piece than the model has positions.
    for text in [*ANSWERS.values(), "漢字" * 600]:
        wire.post(f"{path}/records", json={"type": "note", "content": text})
    for question, answer in ANSWERS.items():
        found = wire.post(f"{path}/recall", json={"query": question}).json()
        best = found["results"][0]
        assert best["record"]["content"][0]["text"] == answer
        assert (best["why"], found["degraded"]) == (["query"], [])
