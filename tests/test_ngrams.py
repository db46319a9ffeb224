import pytest
from safetensors.torch import save_file

from cisan import CisanError
from cisan.cli import main
from cisan.formats.markup import from_markup
from cisan.training.centroids import Centroids
from cisan.training.ngrams import choose_ngram_size, rank_ngrams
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
