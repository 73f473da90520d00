"""The files, the windows and the pooling of an embedding model."""

import json
import shutil

import pytest

from forjinn_spec.judges.embedding_model import DEFAULT_MODEL, ModelFiles, OnnxModel, pooled, poolings_in
from forjinn_spec.judges.embeddings import LocalEmbedder
from forjinn_spec.model import NoVerdict

PAIR = ("Refunds take five days.", "You get your money back within a week.")


@pytest.mark.parametrize(
    ("config", "poolings"),
    [
        ({"pooling_mode_cls_token": True, "pooling_mode_mean_tokens": False}, ["cls"]),
        ({"pooling_mode_lasttoken": True, "include_prompt": True}, ["lasttoken"]),
        ({"pooling_mode": "max"}, ["max"]),
        ({"pooling_mode": ["cls", "mean"]}, ["cls", "mean"]),
    ],
)
def test_both_forms_of_the_pooling_file(tmp_path, config, poolings):
    path = tmp_path / "config.json"
    path.write_text(json.dumps(config))
    assert poolings_in(str(path)) == poolings


@pytest.mark.models
@pytest.mark.parametrize(
    ("pooling", "vector"),
    [("mean", [3, 3]), ("cls", [0, 6]), ("lasttoken", [6, 0]), ("max", [6, 6]), ("weightedmean", [4, 2])],
)
def test_poolings(pooling, vector):
    import numpy

    assert pooled(numpy.array([[0, 6], [6, 0]]), pooling).tolist() == vector


@pytest.fixture
def folder(tmp_path):
    """A copy of the default model."""
    for name in ("onnx", "1_Pooling"):
        (tmp_path / name).mkdir()
    for name in ("onnx/model.onnx", "tokenizer.json"):
        shutil.copy(ModelFiles(DEFAULT_MODEL, offline=False).path(name), tmp_path / name)
    return tmp_path


@pytest.mark.models
def test_the_models_own_pooling_is_used(folder):
    by_mean = LocalEmbedder(str(folder), offline=True).similarity(*PAIR)
    (folder / "1_Pooling/config.json").write_text('{"pooling_mode_cls_token": true}')
    assert LocalEmbedder(str(folder), offline=True).similarity(*PAIR) > by_mean + 0.05


@pytest.mark.models
def test_an_unknown_pooling_is_an_error(folder):
    (folder / "1_Pooling/config.json").write_text('{"pooling_mode": "attention"}')
    with pytest.raises(NoVerdict, match="not supported"):
        LocalEmbedder(str(folder), offline=True).similarity(*PAIR)


@pytest.mark.models
def test_separate_weights_are_fetched(folder, monkeypatch):
    fetched = []

    def download(model, name, local_files_only):
        fetched.append(name)
        return folder / name

    monkeypatch.setattr("huggingface_hub.hf_hub_download", download)
    OnnxModel(ModelFiles("maker/large", offline=False))
    assert "onnx/model.onnx_data" in fetched


@pytest.mark.models
def test_a_long_text_is_read_to_its_end():
    opening = "The van is green. " * 60
    assert LocalEmbedder("", offline=False).similarity(opening, opening + "Refunds take five days. " * 60) < 0.9
