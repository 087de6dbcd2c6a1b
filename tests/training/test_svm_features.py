import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer

from lexeval.tasks import Example
from lexeval.training import svm

TRAIN = [
    "Notices go to the Lessee's office, at §4(a).",
    "The lessee pays the rent; the RENT is due in İzmir_2.",
    "Notices of the rent go to the office in İzmir_2.",
]
NEW = ["The rent, the rent, the rent.", "", "a b c", "Notices go to no office."]


def test_the_features_are_those_of_scikit_learns_vectorizer(monkeypatch):
    monkeypatch.setattr(svm, "_MOST_FEATURES", 8)
    expected = TfidfVectorizer(ngram_range=(1, 3), sublinear_tf=True, min_df=2, max_features=8).fit(TRAIN)

    ngrams, counts = svm._count_ngrams([Example(0, text, ()) for text in TRAIN + NEW], 2)
    words = svm._fit_words(counts[: len(TRAIN)], 2)
    assert ngrams[words.columns].tolist() == expected.get_feature_names_out().tolist()
    np.testing.assert_allclose(words.vectors(counts).toarray(), expected.transform(TRAIN + NEW).toarray())

    vectors = svm._tf_idf(svm._count_known(NEW, expected.vocabulary_), words.idf)
    np.testing.assert_allclose(vectors.toarray(), expected.transform(NEW).toarray())
