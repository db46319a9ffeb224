import os
import tempfile
from pathlib import Path

import pytest

# Set before the libraries read them, so that tests leave nothing in the user's caches but downloaded encoders.
SCRATCH = tempfile.TemporaryDirectory(prefix="cisan-tests-")
for variable in "HF_ASSETS_CACHE", "HF_DATASETS_CACHE", "HF_MODULES_CACHE", "HF_METRICS_CACHE":
    os.environ[variable] = str(Path(SCRATCH.name, variable))

import cisan  # noqa: E402
from cisan.cli import main  # noqa: E402
from tests import tiny  # noqa: E402


@pytest.fixture(scope="session")
def encoders(tmp_path_factory):
    root = tmp_path_factory.mktemp("encoders")
    return {family: tiny.save_encoder(family, root / family) for family in tiny.FAMILIES}


@pytest.fixture(scope="session")
def train_file(tmp_path_factory):
    path = tmp_path_factory.mktemp("data") / "train.jsonl"
    cisan.write(tiny.documents(400, seed=0), path)
    return path


@pytest.fixture(scope="session")
def plain_file(tmp_path_factory):
    """At most one pair in a text, which tags can say."""
    path = tmp_path_factory.mktemp("data") / "plain.jsonl"
    cisan.write(tiny.documents(300, seed=0, templates=tiny.PLAIN), path)
    return path


@pytest.fixture(scope="session")
def pair_model(encoders, train_file, tmp_path_factory):
    folder = tmp_path_factory.mktemp("pairs")
    assert (
        main(
            tiny.training_flags(
                encoders["roberta"], train_file, folder, "--load_best_model_at_end", "false", "--num_train_epochs", "10"
            )
        )
        == 0
    )
    return folder


@pytest.fixture(scope="session")
def tag_model(encoders, plain_file, tmp_path_factory):
    folder = tmp_path_factory.mktemp("tags")
    assert main(tiny.training_flags(encoders["bert"], plain_file, folder, "--preset", "cisan")) == 0
    return folder


@pytest.fixture(scope="session")
def corpora():
    if not os.environ.get("CISAN_CORPORA"):
        pytest.skip("set CISAN_CORPORA to run the corpus tests")
    return Path(os.environ["CISAN_CORPORA"])


@pytest.fixture
def refusal(capfd):
    """Runs a command that must fail with one line, and gives that line."""

    def run(*words):
        capfd.readouterr()
        assert main(list(map(str, words))) == 1
        lines = capfd.readouterr().err.strip().splitlines()
        assert len(lines) == 1, lines
        return lines[0]

    return run
