import pytest

import lexeval
from lexeval import baselines
from lexeval.report import gallery
from lexeval.report.catalog import Catalog
from tests.helpers import write_jsonl


def names(ax):
    return [label.get_text() for label in ax.get_yticklabels()]


def points(ax):
    return [(line.get_xdata()[0], line.get_ydata()[0]) for line in ax.lines if len(line.get_xdata()) == 1]


def answered(pairs, labels, name="answers"):
    """A run of a task of one's own, from (gold, raw answer) pairs."""
    file = write_jsonl("own.jsonl", [{"text": f"Text {i}", "label": label} for i, label in enumerate(labels)])
    return lexeval.score(file, write_jsonl(f"{name}.jsonl", [{"answer": a, "prediction": b} for a, b in pairs]))


def test_the_model_stands_beside_the_baselines_and_the_published_figures(sample_run):
    run = sample_run(misses=6, wrong="")
    figure = run.plot()
    micro = figure.axes[0]
    at = {names(micro)[round(y)]: x for x, y in points(micro)}
    assert at["model"] == pytest.approx(100 * 18 / 24)
    assert (at["random"], at["Legal-BERT (published)"]) == pytest.approx((1, 88.2))
    assert list(micro.lines[0].get_xdata()) == pytest.approx([100 * end for end in run.scores.micro_f1_ci])
    assert "model-written" in " ".join(text.get_text() for text in figure.texts)
    assert figure._repr_png_().startswith(b"\x89PNG")


def test_labels_and_confusions_show_the_counts():
    run = answered([("Rent", "Rent"), ("Rent", "Term"), ("Rent", ""), ("Term", "Term")], ["Rent", "Term"])
    (labels,), (matrix,) = run.plot("labels").axes, run.plot("confusions").axes
    assert names(labels) == ["Rent (3)", "Term (1)"]
    assert [bar.get_width() for bar in labels.patches] == pytest.approx([50, 200 / 3])
    cells = {tuple(map(int, text.get_position())): text.get_text() for text in matrix.texts}
    assert cells == {(0, 0): "1", (1, 0): "1", (2, 0): "1", (1, 1): "1"}
    assert matrix.get_xticklabels()[2].get_text() == "(unanswered)"


def test_many_labels_give_the_commonest_confusions_or_say_that_there_are_none(sample_run):
    (ax,) = sample_run(misses=24, wrong="Vesting").plot("confusions").axes
    assert len(names(ax)) == 15
    assert all(name.endswith("→ Vesting") for name in names(ax))
    assert "No label was given" in sample_run().plot("confusions").axes[0].texts[0].get_text()


@pytest.mark.filterwarnings("error")
def test_any_name_can_be_drawn():
    labels = [r"Fees of $\nonsense{ to $5", "_hidden", "契約の解除", "Very long " * 15 + "name"]
    run = answered([(label, label) for label in labels], labels, name=r"_$^$ model")
    for _, figure in Catalog(lexeval.write_report(run, "r.md")).figures(every=True):
        assert b"</svg>" in gallery.save(figure, "svg")
    assert rb"Fees of $\nonsense{ to $5" in gallery.save(run.plot("labels"), "svg")


def test_cost_is_what_the_answers_cost_when_bought_and_the_frontier_skips_a_worse_buy(sample_run, server):
    paid = sample_run(name="paid", server=server)
    usd = 1000 * server.bill / 24
    cached = sample_run(name="paid", server=server, out="cached")
    worse = sample_run(name="worse", server=server, misses=12, wrong="Transactions With Affiliates, surely, I think")
    (ax,) = lexeval.plot_runs([cached, sample_run(name="mine", misses=6, wrong="", price="0,0"), worse], "cost").axes
    bought, free, _ = points(ax)
    assert (cached.cost_usd, paid.cost_usd > 0) == (0, True)
    assert bought == pytest.approx((usd, 100))
    assert ax.xaxis.get_major_formatter()(free[0], 0) == "free"
    (frontier,) = [line for line in ax.lines if line.get_drawstyle() == "steps-post"]
    assert list(frontier.get_ydata()) == [75, 100]
    with pytest.raises(lexeval.InputError, match="known cost"):
        lexeval.plot_runs(answered([("Rent", "Rent")], ["Rent", "Term"]), "cost")


def test_the_cost_of_several_tasks_starts_with_their_mean(sample_run):
    figure = lexeval.plot_runs(
        [sample_run("ledgar", misses=12, wrong="Vesting", price="0,0"), sample_run("scotus", price="0,0")], "cost"
    )
    assert [ax.get_title("left") for ax in figure.axes] == ["Mean of 2 tasks", "LEDGAR", "SCOTUS"]
    assert points(figure.axes[0])[0][1] == 75


def test_several_tasks_get_a_row_each(sample_run):
    figure = lexeval.plot_runs([sample_run("ledgar"), sample_run("scotus"), sample_run("scotus", name="other")])
    assert names(figure.axes[0]) == ["LEDGAR", "SCOTUS"]
    assert [text.get_text().strip() for text in figure.legends[0].texts][:3] == ["model", "other", "majority"]


def test_comparisons_estimates_and_baselines_are_drawn(sample_run):
    comparison = lexeval.compare(sample_run(), sample_run(misses=6, wrong="Vesting"))
    assert points(comparison.plot().axes[0])[0] == pytest.approx((25, 0))
    estimate = lexeval.estimate("ledgar", data="sample", model=["gpt-4o", "gpt-4o-mini"])
    (bars,) = estimate.plot().axes
    assert names(bars) == ["gpt-4o", "gpt-4o-mini"]
    assert bars.patches[0].get_width() == estimate.max_cost_usd
    assert names(baselines("ledgar", data="sample").plot().axes[0])[:3] == ["majority", "biased", "random"]


def test_a_wrong_kind_is_answered_with_the_valid_ones(sample_run):
    with pytest.raises(lexeval.InputError, match="Did you mean 'confusions'"):
        sample_run().plot("confusion")
