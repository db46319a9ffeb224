"""Every run, by name."""

from collections.abc import Iterator
from functools import partial

from .running import Run
from .samples import FOLDS, few_examples, semeval_fold

MINILM = "--model_name_or_path sentence-transformers/all-MiniLM-L6-v2"
BERT, CHINESE_BERT = (f"--model_name_or_path google-bert/bert-base-{name}" for name in ("uncased", "chinese"))
# The rate decays to nothing, so the last epoch serves, and its development score has chosen nothing.
LAST_EPOCH = "--save_strategy no"

ENCODERS = {"cec": CHINESE_BERT, "zh-financial": CHINESE_BERT, "semeval2010": BERT}
CUTS = {"zh-financial": "--max_train_samples 1900 --max_eval_samples 200"}
BERT_SCHEDULES = {
    "cec": "--num_train_epochs 10 --per_device_train_batch_size 8",
    "zh-financial": "--num_train_epochs 2 --per_device_train_batch_size 8",
    "semeval2010": "--num_train_epochs 6",
}
STATIC_SCHEDULES = {"zh-financial": "--num_train_epochs 10"}
STATIC_ROWS = ("idcnn-crf", "bilstm-crf", "cnn-bilstm-crf", "csnn-static", "cisan-static")
ROWS = {
    **{row: f"--preset {row}" for row in (*STATIC_ROWS, "csnn")},
    **{f"cisan-{size}": f"--preset cisan --ngram_size {size}" for size in (1, 2, 3, 4)},
    "linear": "--preset linear",
    "tags": "--preset tags",
}

SHORT = "--num_train_epochs 6"
ABLATIONS = {
    "infused": f"--preset cisan {SHORT}",
    "random": f"--preset csnn {SHORT}",
    "no-attention": f"--preset cisan-no-attention {SHORT}",
    "no-encoder": "--preset cisan-static",
}
DEFAULTS = {
    "tags": f"--preset tags {SHORT}",
    "pairs": f"--preset pairs {SHORT} --infusion_scale 1",
    "pairs-scaled": f"--preset pairs {SHORT} --infusion_scale 3",
}
VARIANTS = {
    "unranked": "--share 1",
    "half-seeded": "--num_clusters 50",
    "scaled": "--infusion_scale 3",
    "biased": "--infusion_bias 0.5",
    "slow": "--filter_learning_rate 1e-4",
    "in-context": "--in_context",
}

FEW_CORPORA, SIZES, FEW_SEEDS = ("scite", "doccano"), (16, 64, 256), 3
LEARNERS = {
    "linear": f"{MINILM} --preset linear",
    "random": f"{MINILM} --preset csnn",
    "infused": f"{MINILM} --preset cisan",
    "base": "",  # the default, for so few texts
}
LARGE_LINEAR = "--model_name_or_path FacebookAI/roberta-base --preset linear"  # of the size of base


def table(paper_settings: bool = False, word_vectors: dict[str, str] | None = None) -> Iterator[Run]:
    """`word_vectors` has a GloVe-format file for any of the corpora."""
    for corpus, encoder in ENCODERS.items():
        for row, model in ROWS.items():
            is_static = row in STATIC_ROWS
            short = f"{(STATIC_SCHEDULES if is_static else BERT_SCHEDULES).get(corpus, '')} {LAST_EPOCH}"
            vectors = (word_vectors or {}).get(corpus) if is_static else None
            table = MINILM if is_static and encoder == BERT else encoder
            start = ["--word_vectors", vectors] if vectors else table.split()
            rest = f"{CUTS.get(corpus, '')} {model} {'--paper_settings' if paper_settings else short}"
            yield Run(f"table/{corpus}/{row}", ("--dataset_name", corpus, *start, *rest.split()))


def infusion() -> Iterator[Run]:
    arms = ABLATIONS | {name: f"{ABLATIONS['infused']} {flags}" for name, flags in VARIANTS.items()} | DEFAULTS
    for arm, flags in arms.items():
        for seed in range(FOLDS):
            command = f"{MINILM} {flags} {LAST_EPOCH} --seed {seed}"
            yield Run(f"infusion/{arm}/{seed}", tuple(command.split()), partial(semeval_fold, seed))


def few_shot() -> Iterator[Run]:
    points = [(learner, size, seed) for learner in LEARNERS for size in SIZES for seed in range(FEW_SEEDS)]
    for corpus in FEW_CORPORA:
        for learner, size, seed in [*points, ("large-linear", SIZES[-1], 0)]:
            command = f"{LEARNERS.get(learner, LARGE_LINEAR)} {LAST_EPOCH} --seed {seed}"
            sample = partial(few_examples, corpus, size, seed)
            yield Run(f"few-shot/{corpus}/{learner}/{size}/{seed}", tuple(command.split()), sample)
