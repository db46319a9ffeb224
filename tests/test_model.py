import json

import pytest
import torch
from transformers import AutoConfig, AutoModel, AutoModelForTokenClassification, AutoTokenizer

from cisan import CisanConfig, CisanError, CisanForTokenClassification, CisanModel
from cisan.model.tags import IGNORED
from cisan.model.words import Words, token_kinds
from tests import tiny

HUB_ENCODERS = [
    "google-bert/bert-base-uncased",
    "FacebookAI/roberta-base",
    "FacebookAI/xlm-roberta-base",
    "sentence-transformers/all-MiniLM-L6-v2",
    "answerdotai/ModernBERT-base",
]
TEXTS = ["The storm caused the flood, which brought a sudden delay.", "Fire.", ""]


def build(encoder, centroids=None):
    torch.manual_seed(0)
    return CisanForTokenClassification.from_encoder(encoder, centroids, pair_size=16, num_filters=8).eval()


@pytest.mark.parametrize("family", tiny.FAMILIES)
def test_a_text_does_not_depend_on_its_batch(encoders, family):
    model, tokenizer = build(encoders[family]), AutoTokenizer.from_pretrained(encoders[family])
    model.pair_head.starts.bias.data += 1
    together = model(**tokenizer(TEXTS, padding=True, return_tensors="pt"))
    assert (together.pairs[0, :, 0] >= 0).any()
    for row, text in enumerate(TEXTS):
        alone = model(**tokenizer(text, return_tensors="pt"))
        torch.testing.assert_close(together.logits[row, : alone.logits.shape[1]], alone.logits[0], atol=1e-4, rtol=0)
        for name in "spans", "pairs":
            rows = (table[table[:, 0] >= 0] for table in (together[name][row], alone[name][0]))
            torch.testing.assert_close(*rows, atol=1e-4, rtol=0)


@pytest.mark.parametrize("family", tiny.FAMILIES)
def test_auto_classes_load_what_was_saved(encoders, family, tmp_path):
    model = build(encoders[family], torch.randn(5, 2, 32))
    model.save_pretrained(tmp_path)
    assert isinstance(AutoConfig.from_pretrained(tmp_path), CisanConfig)
    loaded = AutoModelForTokenClassification.from_pretrained(tmp_path)
    torch.testing.assert_close(loaded.state_dict(), model.state_dict())
    body = AutoModel.from_pretrained(tmp_path)
    assert isinstance(body, CisanModel)
    ids = torch.tensor([[0, 10, 20, 30, 2]])
    torch.testing.assert_close(body(ids).last_hidden_state, model.cisan(ids).last_hidden_state)


def test_centroids_fill_the_middle_of_their_filters(encoders):
    centroids = torch.randn(5, 2, 32) + 7
    seeded, fresh = build(encoders["bert"], centroids), build(encoders["bert"], torch.randn(1, 2, 32))
    assert seeded.config.window_sizes == [4, 6]
    for convolution, other in zip(*(model.cisan.blocks["convolutions"] for model in (seeded, fresh)), strict=True):
        left = convolution.weight.shape[-1] // 2 - 1
        middle = convolution.weight[:5, :, left : left + 2].mT.flatten(1)
        assert torch.cosine_similarity(middle, (centroids - centroids.mean(0)).flatten(1)).min() > 0.999
        assert float(middle.detach().norm(dim=1).mean()) == pytest.approx(3**-0.5, rel=0.1)
        assert convolution.weight[5:].equal(other.weight[5:])
        assert convolution.weight[..., :left].equal(other.weight[..., :left])


@pytest.mark.parametrize("name", HUB_ENCODERS)
def test_hub_encoders(name):
    """The real tokenizer and architecture, shrunk."""
    config, tokenizer = AutoConfig.from_pretrained(name), AutoTokenizer.from_pretrained(name)
    config.update({"hidden_size": 48, "intermediate_size": 48, "name_or_path": name})
    model = build(AutoModel.from_config(config))
    batch = tokenizer(["Photolithography's debris caused 暴雨 (twice)."], return_tensors="pt")
    words = Words(batch["input_ids"], batch["attention_mask"], token_kinds(tokenizer, config.vocab_size))
    first_word = batch["input_ids"][words.is_text & (words.of_token == 0)]
    assert len(first_word) > 1
    assert tokenizer.decode(first_word).strip().lower() == "photolithography"

    loss = model.train()(**batch, labels=torch.zeros_like(batch["input_ids"])).loss
    loss.backward()
    assert model.get_input_embeddings().weight.grad.abs().sum() > 0


def test_a_pair_whose_sides_share_a_word_adds_no_loss(encoders):
    model = build(encoders["bert"])
    features, mask = torch.randn(1, 6, model.pair_head.starts.in_features), torch.ones(1, 6, dtype=torch.bool)
    clashing, none = torch.tensor([[[1, 3, 3, 4, IGNORED, IGNORED]]]), torch.full((1, 1, 6), IGNORED)
    assert model.pair_head.loss(features, mask, clashing) == model.pair_head.loss(features, mask, none)


def test_a_newer_format_is_refused(encoders, tmp_path):
    build(encoders["bert"]).config.save_pretrained(tmp_path)
    settings = json.loads((tmp_path / "config.json").read_text())
    assert settings["format_version"] == 2
    with pytest.raises(CisanError, match="upgrade cisan"):
        CisanConfig(**settings | {"format_version": 3})
