"""Tiny encoders of four families, and a toy language that they learn in seconds."""

import json
import re
from random import Random
from string import ascii_lowercase

import torch
from tokenizers import Tokenizer, decoders, models, normalizers, pre_tokenizers, processors, trainers
from transformers import AutoConfig, AutoModel, PreTrainedTokenizerFast

from cisan.formats.markup import from_markup

FAMILIES = ("bert", "roberta", "xlm-roberta", "modernbert")
NOUNS = ["storm", "fire", "flood", "leak", "strike", "delay", "outage", "crash", "drought", "virus", "fever", "debt"]
PLAIN = [
    "<c>The {0}</c> <s>caused</s> <e>the {1}</e>.",
    "<e>The {0}</e> came <s>from</s> <c>a sudden {1}</c>.",
    "The {0} was seen near the {1}.",
]
TEMPLATES = [
    *PLAIN,
    "<c>The {0}</c> <s>caused</s> <c2><e>the {1}</e></c2>, which <s2>brought</s2> <e2>a {2}</e2>.",
    "<c>There was a {0}</c>. <s>Therefore</s> <e>we had a {1}</e>.",
    "The {2} was seen near the {0}. <c>The {0}</c> <s>caused</s> <e>the {1}</e>. The {1} was seen near the {2}.",
]
ODD_WORDS = ["café", "cafe\u0301", "😤", "👩‍👩‍👧", "暴雨", "[SEP]", "</s>", "5%,", "İ", "\u200b", "x" * 120, "\ud83d"]
GAPS = [" ", " ", " ", " ", "  ", ". ", ". The ", "\n", "\r\n", "\r\n\r\n", "\t", "\u00a0", "。", "\n- "]


def documents(count, seed, templates=TEMPLATES):
    random = Random(seed)
    return [from_markup(random.choice(templates).format(*random.sample(NOUNS, 3))) for _ in range(count)]


def odd_text(random, words=60):
    return "".join(random.choice(NOUNS * 3 + ODD_WORDS) + random.choice(GAPS) for _ in range(random.randint(1, words)))


def make_tokenizer(family):
    """WordPiece, SentencePiece or byte pairs, with so few tokens that words split."""
    specials, texts = ["<s>", "<pad>", "</s>", "<unk>"], [document.text for document in documents(200, seed=1)]
    stems = sorted({word[:4] for text in texts for word in re.findall(r"\w+|\S", text)})
    if family == "bert":
        pieces = dict.fromkeys(
            [*specials, *map(str.lower, stems), *ascii_lowercase, *map("##{}".format, ascii_lowercase)]
        )
        tokenizer = Tokenizer(models.WordPiece({piece: at for at, piece in enumerate(pieces)}, unk_token="<unk>"))
        tokenizer.normalizer, tokenizer.pre_tokenizer = normalizers.BertNormalizer(), pre_tokenizers.BertPreTokenizer()
        tokenizer.decoder = decoders.WordPiece()
    elif family == "xlm-roberta":
        pieces = [*specials, *map("▁{}".format, stems), *ascii_lowercase, *"▁.,"]
        tokenizer = Tokenizer(models.Unigram([(piece, -1.0) for piece in pieces], unk_id=3))
        tokenizer.pre_tokenizer, tokenizer.decoder = pre_tokenizers.Metaspace(), decoders.Metaspace()
    else:
        tokenizer = Tokenizer(models.BPE())
        tokenizer.pre_tokenizer, tokenizer.decoder = pre_tokenizers.ByteLevel(), decoders.ByteLevel()
        letters = pre_tokenizers.ByteLevel.alphabet()
        trainer = trainers.BpeTrainer(vocab_size=345, special_tokens=specials, initial_alphabet=letters)
        tokenizer.train_from_iterator(texts, trainer)
    tokenizer.post_processor = processors.TemplateProcessing("<s> $A </s>", special_tokens=[("<s>", 0), ("</s>", 2)])
    names = dict(zip(("cls_token", "pad_token", "sep_token", "unk_token"), specials, strict=True))
    return PreTrainedTokenizerFast(tokenizer_object=tokenizer, model_max_length=256, **names)


def save_encoder(family, folder):
    torch.manual_seed(0)
    tokenizer = make_tokenizer(family)
    sizes = {"hidden_size": 32, "intermediate_size": 64, "num_hidden_layers": 1, "num_attention_heads": 2}
    ids = {"pad_token_id": 1, "bos_token_id": 0, "eos_token_id": 2, "cls_token_id": 0, "sep_token_id": 2}
    config = AutoConfig.for_model(family, vocab_size=len(tokenizer), max_position_embeddings=258, **sizes, **ids)
    AutoModel.from_config(config).save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return str(folder)


def training_flags(encoder, train_file, folder, *more):
    flags = ["--model_name_or_path", encoder, "--train_file", train_file, "--output_dir", folder, "--use_cpu"]
    speed = ["--num_train_epochs", 4, "--learning_rate", 3e-3, "--head_learning_rate", 3e-3, "--bf16", "false"]
    return list(map(str, ["train", *flags, *speed, "--disable_tqdm", *more]))


def said(document):
    return [(pair.cause.text, pair.effect.text) for pair in document.pairs]


def write_lines(path, *records):
    path.write_text("".join(json.dumps(record) + "\n" for record in records))
    return path
