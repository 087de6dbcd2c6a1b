import random

import pytest

from lexeval import training
from tests.helpers import write_jsonl

CUES = {"Notices": "notice mail address", "Taxes": "tax levy duty", "Term": "expire renew year"}
FILLER = ["the", "party", "shall", "may", "any", "such", "under", "this", "all", "each", "other", "of", "by"]


@pytest.fixture
def clauses():
    """Write a file whose labels follow from its words. With `several`, a row has any number of them."""

    def make(name="clauses.jsonl", rows=120, *, several=False, seed=0):
        rng, lines = random.Random(seed), []
        for _ in range(rows):
            labels = rng.sample(sorted(CUES), rng.randrange(3) if several else 1)
            words = rng.choices(FILLER, k=5) + [word for label in labels for word in rng.sample(CUES[label].split(), 2)]
            rng.shuffle(words)
            lines.append({"text": " ".join(words), **({"labels": labels} if several else {"label": labels[0]})})
        return write_jsonl(name, lines)

    return make


@pytest.fixture
def holdings():
    """Write CaseHOLD splits in which the right holding alone speaks of the context's subject."""

    def make(*, telltale=""):
        rng, subjects = random.Random(0), " ".join(CUES.values()).split()
        for split, rows in {"train": 100, "test": 30}.items():
            lines = []
            for _ in range(rows):
                offered, right = rng.sample(subjects, 5), rng.randrange(5)
                context = " ".join([*rng.choices(FILLER, k=5), offered[right]])
                endings = [f"{subject} {telltale * (i == right)}" for i, subject in enumerate(offered)]
                lines.append({"context": context, "endings": endings, "label": right})
            write_jsonl(f"data/case_hold/{split}.jsonl", lines)
        return "data"

    return make


@pytest.fixture
def jobs(monkeypatch):
    """What each training was given."""
    seen, train = [], training.train
    monkeypatch.setattr(training, "train", lambda name, job: seen.append(job) or train(name, job))
    return seen


@pytest.fixture(scope="session")
def tiny_encoder(tmp_path_factory):
    """A BERT with random weights, small enough to learn those files in a second."""
    torch = pytest.importorskip("torch")
    from transformers import BertConfig, BertModel, BertTokenizer

    folder = tmp_path_factory.mktemp("models") / "tiny-bert"
    words = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *FILLER, *" ".join(CUES.values()).split(), "right"]
    BertTokenizer(vocab={word: i for i, word in enumerate(words)}).save_pretrained(folder)
    torch.manual_seed(0)
    sizes = {"hidden_size": 32, "intermediate_size": 32, "num_hidden_layers": 1, "num_attention_heads": 2}
    BertModel(BertConfig(vocab_size=len(words), max_position_embeddings=24, **sizes)).save_pretrained(folder)
    threads = torch.get_num_threads()
    torch.set_num_threads(1)  # more threads only wait for one another on a model this small
    yield folder
    torch.set_num_threads(threads)
