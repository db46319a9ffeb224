from random import Random

import pytest
import torch
from safetensors.torch import load_file, save_file

from cisan import CisanError, Span
from cisan.cli import main
from cisan.formats.markup import from_markup
from cisan.model.layers import Convolutions
from cisan.training.centroids import Centroids
from cisan.training.ngrams import choose_ngram_size, ngrams_of, rank_ngrams
from tests import tiny


def test_the_ranking_is_the_papers_formula_from_both_ends():
    texts = ["<c>rain rain</c> <e>mud</e>", "<c>rain</c> <e>flood</e>", "<c>flood</c> <e>mud loss</e>"]
    rankings = rank_ngrams(list(map(from_markup, texts)), size=1, smoothing=1)
    assert dict(rankings["cause"]) == pytest.approx({("rain",): (3 / 3) / (1 / 4), ("flood",): (2 / 3) / (2 / 4)})
    assert [ngram for ngram, _ in rankings["effect"]] == [("mud",), ("loss",), ("flood",)]


def test_the_size_follows_the_commonest_event():
    assert choose_ngram_size([from_markup("<c>暴雨</c>致<e>塌方</e>"), from_markup("<c>雪</c>致<e>封路</e>")]) == 2


@pytest.fixture
def centroid_file(encoders, plain_file, tmp_path):
    path = tmp_path / "centroids.safetensors"
    flags = ["--train_file", plain_file, "--model_name_or_path", encoders["bert"], "--output", path]
    assert main(["ngrams", *map(str, flags)]) == 0
    return path


def test_few_ngrams_seed_few_filters_and_are_shown(capfd, centroid_file):
    centroids, printed = Centroids.load(centroid_file), capfd.readouterr()
    assert 5 < len(centroids.vectors) < 100 and centroids.vectors.shape[1:] == (2, 32)
    assert "too few n-grams" in printed.err
    assert all(nearest[0] in printed.out for nearest in centroids.nearest)


def test_centroids_serve_their_own_encoder_only(centroid_file, encoders, plain_file, tmp_path, capfd):
    flags = ["--centroids", centroid_file, "--max_steps", 1]
    assert main(tiny.training_flags(encoders["roberta"], plain_file, tmp_path / "other", *flags)) == 1
    assert "come from another encoder" in capfd.readouterr().err
    assert main(tiny.training_flags(encoders["bert"], plain_file, tmp_path / "own", *flags)) == 0


def test_other_files_are_refused(centroid_file, plain_file):
    with pytest.raises(CisanError, match="no centroid file"):
        Centroids.load(plain_file)
    save_file({"centroids": Centroids.load(centroid_file).vectors.clone()}, centroid_file, {"format_version": "2"})
    with pytest.raises(CisanError, match="newer cisan"):
        Centroids.load(centroid_file)


def test_every_span_has_ngrams_of_every_size():
    random = Random(0)
    for _ in range(300):
        before, inside, after = (random.sample(tiny.NOUNS, random.randint(least, 4)) for least in (0, 1, 0))
        tokens, size = before + inside + after, random.randint(1, 6)
        text, offset = " ".join(tokens), len(" ".join([*before, ""]))
        span = set(range(len(before), len(before) + len(inside)))
        windows = [set(range(start, start + size)) for start in range(len(tokens) - size + 1)]
        expected = [tuple(tokens[min(it) : max(it) + 1]) for it in windows if it <= span or it >= span]
        found = list(ngrams_of(text, Span.of(text, offset, offset + len(" ".join(inside)), "cause"), size))
        assert [ngram for ngram, _ in found] == (expected or [tuple(tokens)])
        assert all(tuple(place.words[max(place.start, 0) : place.start + size]) == ngram for ngram, place in found)


def prepared(encoder, folder, *flags):
    path = folder / "centroids.safetensors"
    assert main(list(map(str, ["ngrams", "--model_name_or_path", encoder, "--output", path, *flags]))) == 0
    return Centroids.load(path)


def shown(centroids):
    return {ngram for nearest in centroids.nearest for ngram in nearest}


@pytest.mark.parametrize(("encoding", "newline"), [("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("utf-16", "\r\n\r\n")])
def test_phrases_alone_make_centroids_and_none_is_lost(encoders, tmp_path, encoding, newline):
    (causes := tmp_path / "c.txt").write_bytes(newline.join(["sudden storm", " fire ", "the debt"]).encode(encoding))
    (effects := tmp_path / "e.txt").write_text("a long delay\n")
    centroids = prepared(encoders["roberta"], tmp_path, "--cause_phrases", causes, "--effect_phrases", effects)
    assert shown(centroids) == {"sudden storm", "fire", "the debt", "a long", "long delay"}


def test_phrases_join_the_datas_ngrams_and_outweigh_them(encoders, plain_file, tmp_path):
    (phrases := tmp_path / "causes.txt").write_text("zinc rust")
    flags = ["--cause_phrases", phrases, "--num_clusters", 1]
    alone, data, both = (
        prepared(encoders["bert"], tmp_path, *more).vectors
        for more in (flags, ["--train_file", plain_file, *flags[2:]], ["--train_file", plain_file, *flags])
    )
    torch.testing.assert_close(both, (alone + data) / 2, atol=1e-4, rtol=0)


def test_bad_lists_are_refused(encoders, tmp_path, refusal):
    (empty := tmp_path / "empty.txt").write_text("\n \n")
    (chinese := tmp_path / "chinese.txt").write_text("暴雨", "utf-8")
    flags = ["ngrams", "--model_name_or_path", encoders["bert"], "--output", tmp_path / "c.safetensors"]
    assert "empty.txt: there are no phrases" in refusal(*flags, "--cause_phrases", empty)
    assert "gone.txt: No such file" in refusal(*flags, "--effect_phrases", tmp_path / "gone.txt")
    assert "cannot read" in refusal(*flags, "--cause_phrases", chinese)


def test_ngrams_in_context_differ_from_those_alone(encoders, plain_file, tmp_path):
    flags = ["--train_file", plain_file, "--num_clusters", 1]
    alone, placed = (prepared(encoders["bert"], tmp_path, *flags, *more).vectors for more in ([], ["--in_context"]))
    assert alone.shape == placed.shape and not torch.allclose(alone, placed, atol=1e-3)


def test_the_scale_lengthens_a_seed_and_the_bias_silences_it():
    centroids, layers = torch.randn(4, 1, 8, generator=torch.Generator().manual_seed(0)), []
    for scale, bias in (1, 0), (3, 1):
        torch.manual_seed(0)
        layers.append(Convolutions(8, [3], 6))
        layers[-1].infuse(centroids, scale, bias)
    [plain], [strong] = layers
    torch.testing.assert_close(strong.weight[:4, :, 1], 3 * plain.weight[:4, :, 1])
    torch.testing.assert_close((strong.weight[:4, :, 1] * centroids[:, 0]).sum(1) + strong.bias[:4], plain.bias[:4])
    torch.testing.assert_close(strong.weight[4:], plain.weight[4:])


def test_filters_have_their_own_rate_and_tags_has_longer_seeds(encoders, plain_file, tmp_path):
    seeds = []
    for preset in "cisan", "tags":
        flags = ["--preset", preset, "--max_steps", 3, "--filter_learning_rate", 0, "--ngram_size", 3]
        assert main(tiny.training_flags(encoders["bert"], plain_file, tmp_path / preset, *flags)) == 0
        seeds.append(load_file(tmp_path / preset / "model.safetensors")["cisan.blocks.convolutions.0.weight"])
    assert seeds[0].shape[-1] == 5
    ratios = seeds[1][:5, :, 1:4] / seeds[0][:5, :, 1:4]
    assert ratios.std() < 1e-4
    assert ratios.mean() == pytest.approx(3, rel=0.03)  # the unit is a random filter's length, which each draws anew


@pytest.mark.parametrize(
    "flags",
    [
        "--preset csnn --share 1",
        "--preset csnn --centroids c.safetensors",
        "--preset linear --ngram_size 2",
        "--preset reasons --cause_phrases c.txt",
        "--centroids c.safetensors --in_context",
        "--preset cisan-static --lora_rank 2",
    ],
)
def test_a_flag_that_would_do_nothing_is_refused(encoders, plain_file, tmp_path, refusal, flags):
    message = refusal(*tiny.training_flags(encoders["bert"], plain_file, tmp_path, *flags.split()))
    assert "leave out" in message and flags.split()[2] in message
