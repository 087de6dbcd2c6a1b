import pytest

from lexeval import tax
from lexeval.errors import InputError
from lexeval.models import embeddings
from lexeval.prompts import vectors
from lexeval.tax.search.law import RETRIEVERS
from tests.helpers import write
from tests.tax.toy_law import uslm


def found(law, question, k=4, retriever="hybrid"):
    return [document.citation for document in law.search(question, k, retriever=retriever, progress=False)]


@pytest.mark.parametrize("retriever", [*RETRIEVERS, "dense:any/model"])
def test_each_retriever_finds_the_provision_that_uses_the_questions_words(law, retriever):
    assert found(law, "Are canoes exempt from the levy?", 1, retriever) == ["4001(b)"]
    everything = found(law, "basis", 1000, retriever)
    assert len(set(everything)) == len(everything) <= len(law)


@pytest.mark.parametrize("question", ["Are canoes exempt from the levy under section 83(h)?", "83(h)", "§ 83(h)"])
def test_a_provision_that_is_named_comes_first(law, question):
    assert found(law, question)[0] == "83(h)"


@pytest.mark.parametrize("word", ["yacht", "catamaran"])
def test_a_section_is_found_by_the_words_of_what_cites_it_and_of_its_regulations(law, word):
    assert "4001(a)" not in found(law, word, 2, "bm25")
    assert "4001(a)" in found(law, word, 2, "keyword")


@pytest.mark.parametrize("retriever", ["bm25", "keyword"])
def test_keyword_search_embeds_nothing_and_gives_nothing_for_unknown_words(law, embedded, retriever):
    assert found(law, 'xyzzy" OR * (', retriever=retriever) == []
    assert embedded == []


def test_embedding_resumes_and_is_done_once(law, embedded, monkeypatch):
    whole = embeddings.embed

    def interrupted(texts, *, model):
        if len(embedded) >= 8:
            raise KeyboardInterrupt
        return whole(texts, model=model)

    monkeypatch.setattr(vectors, "_CHUNK", 4)
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(embeddings, "embed", interrupted)
        law.prepare("dense")
    tax.Law(law.folder).prepare("dense")
    assert len(embedded) == len(set(embedded)) == len(law)
    tax.index(write("new.xml", uslm({"9": ("New", {"a": "A zeppelin."})})), law=law.folder).prepare("dense")
    assert embedded[len(law) :] == ["New\n(a) A zeppelin."]


def test_the_real_embedding_model_bridges_everyday_words(law_files):
    law, question = tax.index(*law_files, law="law", progress=False), "My grandmother passed away and I inherited"
    assert found(law, question, 1, "bm25") == []
    assert "1014(a)" in set(found(law, question, 2, "hybrid")) & set(found(law, question, 2, "dense"))


def test_hit_rates_count_sections_and_provisions(law):
    cited = {"exempt canoes": ["4001(b)"], "canoes": ["4001(a)"], "death": ["83"], "uncited": []}
    questions = [tax.Question("own", text, (), 0, citations=tuple(citations)) for text, citations in cited.items()]
    assert tax.hit_rates(questions, law=law, retrievers=["bm25"], k=1).rates["bm25"]["own"] == (3, 2 / 3, 1 / 3)


@pytest.mark.parametrize(
    ("arguments", "cause"), [((" ",), "is empty"), (("a", 0), "-k must be"), (("a", 4, "hybird"), "mean 'hybrid'")]
)
def test_a_bad_search_is_refused(law, arguments, cause):
    with pytest.raises(InputError, match=cause):
        found(law, *arguments)


def test_keyword_search_beats_plain_bm25_on_the_real_law(real_law):
    rates = tax.hit_rates(tax.generate("usc", 20, seed=1), law=real_law, retrievers=["bm25", "keyword"]).rates
    assert rates["keyword"]["usc"].section >= rates["bm25"]["usc"].section + 0.15
