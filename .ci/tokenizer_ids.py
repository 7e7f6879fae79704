"""Print the ids that Hugging Face's tokenizers gives, for the tests of package subword.

Usage: tokenizer_ids.py published > FILE    for TOKENIZER_IDS=FILE go test
       tokenizer_ids.py made-up > internal/model/embedding/subword/testdata/made_up.jsonl

Each line holds a tokenizer file, some texts and their ids. The published files are
downloaded; the made-up ones try each kind of step alone.
"""

import json
import random
import sys
import unicodedata
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from huggingface_hub import hf_hub_download
from tokenizers import Tokenizer

Json = dict[str, Any]
Case = tuple[str, Json, list[str]]

PUBLISHED = [
    "sentence-transformers/all-MiniLM-L6-v2",  # WordPiece, lower case
    "google-bert/bert-base-multilingual-cased",  # WordPiece, in a file that names no type
    "FacebookAI/roberta-base",  # byte-level BPE, with a token that takes the space before it
    "HuggingFaceTB/SmolLM2-135M-Instruct",  # byte-level BPE, digits apart
    "google-t5/t5-small",  # Unigram, with SentencePiece's table of replacements
    "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",  # Unigram, 250,000 pieces
]

HARD_TEXTS = [
    "",
    " ",
    "  two  spaces\tand\r\nlines\n\n",
    "it's CVE-2021-41079, isn't it? We'LL see: 3.14e10",
    "a [MASK] b<mask> c <mask>d </s><s> [CLS][SEP] <|im_start|>x <extra_id_10> [UNK] <unk>",
    "Ångström İstanbul ΟΔΟΣ ǅ ß ﬁ ① ㍿ ｶﾞ e\u0301\u0323",
    "缓冲区溢出の脆弱性 한국어 \u1112\u1161\u11ab ภาษาไทย น้ำ क्षत्रिय العربية",
    "👩\u200d💻 🇫🇷 ❤\ufe0f 👍🏽 \x00\x7f\u0085\u00a0\u00ad\u200b\u2028\ufeff\ufffd\ue000",
    "x" * 100 + " " + "y" * 101,
    "▁already ▁▁marked",
]

# Scripts and symbols that have long been in Unicode, so that both sides' tables agree.
BLOCKS = [
    (0x0, 0x24F),
    (0x300, 0x4FF),
    (0x600, 0x6FF),
    (0x900, 0x97F),
    (0xE01, 0xE5B),
    (0x1100, 0x11FF),
    (0x1E00, 0x218B),
    (0x3000, 0x30FF),
    (0x4E00, 0x4EFF),
    (0xAC00, 0xACFF),
    (0xFB00, 0xFB4F),
    (0xFF01, 0xFFEE),
    (0x1F300, 0x1F64F),
]


def random_texts(count: int) -> list[str]:
    rng = random.Random(1)

    def word() -> str:
        first, last = rng.choice(BLOCKS)
        letters = (chr(rng.randint(first, last)) for _ in range(rng.randint(1, 4)))
        return "".join(letters) + rng.choice(["", " ", "  ", "a", "\n"])

    return ["".join(word() for _ in range(6)) for _ in range(count)]


def published() -> Iterator[Case]:
    root = Path(__file__).parent.parent
    prose_and_code = [*root.glob("docs/*.md"), *root.glob("advisory/*.go")]
    paragraphs = [part for path in sorted(prose_and_code) for part in path.read_text().split("\n\n")]
    texts = HARD_TEXTS + paragraphs + random_texts(2000)
    for name in PUBLISHED:
        yield name, json.loads(Path(hf_hub_download(name, "tokenizer.json")).read_text()), texts


def numbered(tokens: list[str]) -> dict[str, int]:
    return {token: i for i, token in enumerate(dict.fromkeys(["<unk>", *tokens]))}


def word_piece(tokens: list[str], longest_word: int = 100) -> Json:
    return {
        "type": "WordPiece",
        "vocab": numbered(tokens),
        "unk_token": "<unk>",
        "continuing_subword_prefix": "##",
        "max_input_chars_per_word": longest_word,
    }


def speller(text: str, extra: str = "") -> Json:
    """Returns a model whose ids show every character of a normalised text, and where each word starts."""
    forms = text + unicodedata.normalize("NFD", text) + unicodedata.normalize("NFKC", text)
    letters = sorted(set(forms + "".join(c.lower() for c in forms) + extra))
    return word_piece(letters + ["##" + letter for letter in letters])


def normalizers() -> Iterator[Case]:
    text = " Éa\u0301İΣ ﬁ中\t\u200b\x01  "
    bert = {"type": "BertNormalizer", "clean_text": True, "handle_chinese_chars": True, "strip_accents": None}
    steps: dict[str, Json] = {name: {"type": name} for name in ["NFC", "NFD", "NFKC", "NFKD", "Lowercase"]}
    steps |= {
        "accents": {"type": "Sequence", "normalizers": [{"type": "NFD"}, {"type": "StripAccents"}]},
        "uncased BERT": bert | {"lowercase": True},
        "cased BERT": bert | {"lowercase": False},
        "uncased BERT with accents": bert | {"lowercase": True, "strip_accents": False},
        "strip left": {"type": "Strip", "strip_left": True, "strip_right": False},
        "strip right": {"type": "Strip", "strip_left": False, "strip_right": True},
        "prepend": {"type": "Prepend", "prepend": "_"},
        "replace a string": {"type": "Replace", "pattern": {"String": " "}, "content": "_"},
        "replace a pattern": {"type": "Replace", "pattern": {"Regex": " {2,}"}, "content": "_"},
    }
    for name, step in steps.items():
        yield name, {"normalizer": step, "model": speller(text, "_")}, [text, ""]


def pre_tokenizers() -> Iterator[Case]:
    text = "a  b--c's 12_é!"
    steps: dict[str, Json] = {name: {"type": name} for name in ["Whitespace", "WhitespaceSplit", "BertPreTokenizer"]}
    for how in ["Removed", "Isolated", "MergedWithPrevious", "MergedWithNext", "Contiguous"]:
        steps[f"punctuation {how}"] = {"type": "Punctuation", "behavior": how}
    for on in [False, True]:
        steps[f"digits {on}"] = {"type": "Digits", "individual_digits": on}
        steps[f"split {on}"] = {"type": "Split", "pattern": {"Regex": r"\w+"}, "behavior": "Removed", "invert": on}
    for scheme in ["always", "first", "never"]:
        split = scheme != "first"
        steps[f"metaspace {scheme}"] = {
            "type": "Metaspace",
            "replacement": "▁",
            "prepend_scheme": scheme,
            "split": split,
        }
    for name, step in steps.items():
        model = speller(text, "▁")
        file = {"pre_tokenizer": step, "model": model, "added_tokens": [added(model, "<s>")]}
        yield name, file, [text, " a<s>b"]


def byte_levels() -> Iterator[Case]:
    letters = [chr(code) for code in [*range(0x21, 0x7F), *range(0xA1, 0xAD), *range(0xAE, 0x144)]]
    merges = [["a", "Ġ"], ["Ġ", "b"], ["'", "s"]]  # the first crosses the border between two words
    model = {"type": "BPE", "vocab": numbered(letters + ["".join(pair) for pair in merges]), "merges": merges}
    for on in [False, True]:
        step = {"type": "ByteLevel", "add_prefix_space": on, "use_regex": not on, "trim_offsets": True}
        yield f"bytes {on}", {"pre_tokenizer": step, "model": model}, ["a  b's a b é\xad\x7f\n"]


def added(model: Json, content: str, **settings: bool) -> Json:
    off = dict.fromkeys(["single_word", "lstrip", "rstrip", "normalized", "special"], False)
    return {"id": len(model["vocab"]), "content": content} | off | settings


def added_tokens() -> Iterator[Case]:
    text = "x  ab  AB xab ab_"
    for setting in ["special", "single_word", "lstrip", "rstrip", "normalized"]:
        model = speller(text)
        token = added(model, "ab", **{setting: True})
        yield f"added {setting}", {"normalizer": {"type": "Lowercase"}, "model": model, "added_tokens": [token]}, [text]


def models() -> Iterator[Case]:
    pieces = ["a", "b", "c", "ab", "bc", "abc", "aa"]
    e_acute = ["<0xC3>", "<0xA9>"]
    every_byte = [f"<0x{byte:02X}>" for byte in range(256)]
    merges = [["b", "c"], ["a", "b"], ["a", "a"]]
    bpe = {"type": "BPE", "vocab": numbered(pieces), "merges": merges, "unk_token": "<unk>"}
    scores = [["<unk>", 0], ["a", -2], ["b", -2], ["c", -3], ["ab", -3], ["bc", -3.5], ["aa", -4]]
    unigram = {"type": "Unigram", "unk_id": 0, "vocab": scores + [[byte, -9] for byte in e_acute]}
    suffixed = numbered(["a", "b", "a</w>", "b</w>", "c</w>", "ab</w>"])
    prefixed = numbered(["a", "##a", "##b", "##c", "##bc", "abc"])
    kinds: dict[str, Json] = {
        "WordLevel": {"type": "WordLevel", "vocab": numbered(pieces), "unk_token": "<unk>"},
        "WordPiece": word_piece([*pieces, "##a", "##c"], longest_word=4),
        "Unigram": unigram,
        "Unigram with bytes": unigram | {"byte_fallback": True},
        "BPE": bpe,
        "BPE with merges as text": bpe | {"merges": [" ".join(pair) for pair in merges]},
        "BPE without an unknown token": bpe | {"unk_token": None},
        "BPE with bytes": bpe | {"byte_fallback": True, "vocab": numbered(pieces + every_byte)},
        "BPE with whole words": bpe | {"ignore_merges": True},
        "BPE with a suffix": bpe | {"vocab": suffixed, "merges": [["a", "b</w>"]], "end_of_word_suffix": "</w>"},
        "BPE with a prefix": bpe
        | {"vocab": prefixed, "merges": [["##b", "##c"], ["a", "##bc"]], "continuing_subword_prefix": "##"},
    }
    for name, model in kinds.items():
        file = {"pre_tokenizer": {"type": "WhitespaceSplit"}, "model": model}
        yield name, file, ["abc ab aaa aaaaa abca", "aééb aèb aé?b ??"]


def made_up() -> Iterator[Case]:
    for group in [normalizers, pre_tokenizers, byte_levels, added_tokens, models]:
        for name, file, texts in group():
            yield name, {"version": "1.0", "added_tokens": []} | file, texts


def known_ids(file: Json, texts: list[str]) -> list[list[int]]:
    """Leaves out the unknown token, as Model2Vec and package subword do."""
    tokenizer = Tokenizer.from_str(json.dumps(file)).compile()
    model = file["model"]
    unknown = model["unk_id"] if "unk_id" in model else tokenizer.token_to_id(model.get("unk_token") or "")
    encodings = tokenizer.encode_batch(texts, add_special_tokens=False, padding=None, truncation=None)
    return [[i for i in encoding.ids if i != unknown] for encoding in encodings]


def main() -> None:
    sources = {"published": published, "made-up": made_up}
    if len(sys.argv) != 2 or sys.argv[1] not in sources:
        sys.exit(__doc__)
    for name, file, texts in sources[sys.argv[1]]():
        case = {"name": name, "texts": texts, "ids": known_ids(file, texts), "tokenizer": file}
        print(json.dumps(case, ensure_ascii=False, separators=(",", ":")))


if __name__ == "__main__":
    main()
