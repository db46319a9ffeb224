"""Other people's code, run as `python without_cisan.py JOB MODEL SCRATCH TEXTS` where cisan cannot be imported."""

import json
import sys

import transformers
from transformers import AutoModel, AutoModelForTokenClassification, AutoTokenizer, pipeline

REMOTE = {"trust_remote_code": True}


def use(folder, scratch, texts):
    for _ in range(2):
        AutoModelForTokenClassification.from_pretrained(folder, **REMOTE).save_pretrained(scratch)
        AutoTokenizer.from_pretrained(folder, **REMOTE).save_pretrained(scratch)
        folder, scratch = scratch, f"{scratch}-again"
    tagger = pipeline("token-classification", model=folder, aggregation_strategy="simple", **REMOTE)
    finder = pipeline("cause-effect", model=folder, **REMOTE)
    return {
        "body": type(AutoModel.from_pretrained(folder, **REMOTE)).__name__,
        "entities": [[(e["entity_group"], e["start"], e["end"]) for e in found] for found in tagger(texts[:-1])],
        "records": finder(texts),
        "one": finder(texts[0]),
    }


def fine_tune(folder, scratch, texts):
    """The textbook script. It teaches three new tags: the second word is an X, and so is the third."""
    tokenizer = AutoTokenizer.from_pretrained(folder, **REMOTE)
    model = AutoModelForTokenClassification.from_pretrained(
        folder, num_labels=3, ignore_mismatched_sizes=True, **REMOTE
    )
    examples = []
    for text in texts:
        encoding = tokenizer(text.split(), is_split_into_words=True)
        words = encoding.word_ids()
        firsts = [word is not None and word != before for word, before in zip(words, [None, *words], strict=False)]
        labels = [(word if word < 3 else 0) if first else -100 for word, first in zip(words, firsts, strict=True)]
        examples.append({**encoding, "labels": labels})

    def accuracy(output):
        is_labelled = output.label_ids != -100
        return {"accuracy": (output.predictions.argmax(-1) == output.label_ids)[is_labelled].mean()}

    trainer = transformers.Trainer(
        model,
        transformers.TrainingArguments(scratch, learning_rate=3e-3, use_cpu=True, disable_tqdm=True),
        data_collator=transformers.DataCollatorForTokenClassification(tokenizer),
        train_dataset=examples[20:],
        eval_dataset=examples[:20],
        compute_metrics=accuracy,
    )
    before = trainer.evaluate()
    trainer.train()
    return {"before": before, "after": trainer.evaluate()}


if __name__ == "__main__":
    sys.modules["cisan"] = None
    job, folder, scratch, texts = sys.argv[1:]
    print(json.dumps(globals()[job](folder, scratch, json.loads(texts))))
