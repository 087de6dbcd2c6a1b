"""Every Python block of the manual runs, a page's blocks in order, and every link leads somewhere."""

import re
from pathlib import Path

import pytest

from lexeval.tasks import lexglue
from tests.helpers import write

ROOT = Path(__file__).parents[1]
PAGES = {page.name: page for page in [*ROOT.glob("*.md"), *sorted(ROOT.glob("docs/*.md"))]}


def blocks(name, language="python"):
    return re.findall(rf"(?ms)^```{language}\n(.*?)^```", PAGES[name].read_text(encoding="utf-8"))


def run_page(name):
    names = {"__name__": "manual"}
    for block in blocks(name):
        exec(compile(block, name, "exec"), names)
    return names


@pytest.fixture(autouse=True)
def sample_for_the_hub(monkeypatch):
    locate = lexglue.locate
    monkeypatch.setattr(lexglue, "locate", lambda task, split, data: locate(task, split, data or "sample"))


@pytest.mark.filterwarnings("error::lexeval.LexevalWarning")
@pytest.mark.parametrize("name", [name for name in PAGES if blocks(name)])
def test_the_python_blocks_run(name, server):
    assert len(run_page(name)) > 2


@pytest.mark.parametrize("name", PAGES)
def test_links_lead_somewhere(name):
    for file, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", PAGES[name].read_text(encoding="utf-8")):
        target = PAGES[name].parent / (file or name)
        assert target.exists(), file
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", target.read_text(encoding="utf-8"))
            assert anchor in [re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings]


def test_the_vote_is_priced_capped_cached_and_resumed_with_no_further_code(server):
    import lexeval

    server.answer = lambda call: "Waivers" if call.attempt % 5 < 2 else "Notices"
    page = run_page("prompts.md")
    run, options = page["run"], page["options"]
    assert len(blocks("prompts.md")[0].splitlines()) < 30 and Path("vote.html").exists()
    assert lexeval.estimate("ledgar", cache=False, **options).total().requests == len(server.calls) == 5 * 24
    assert set(run.to_pandas().confidence) == {0.6} and run.predictions == [["Notices"]] * 24
    assert lexeval.evaluate("ledgar", out="again", **options).cost_usd == 0
    options |= {"cache": False, "out": "fresh", "price": server.price}
    before = server.bill
    with pytest.warns(lexeval.LexevalWarning, match="budget"):
        assert not lexeval.evaluate("ledgar", budget=0.03, **options).complete
    assert server.bill - before <= 0.03
    assert lexeval.evaluate("ledgar", budget=1, **options).complete and len(server.calls) == 2 * 5 * 24


def test_the_template_example_keeps_the_definitions():
    import lexeval

    rows, labels = write("rows.csv", "text,label\nPay.,Fees\nEnd.,Term\n"), {"Fees": "what is paid", "Term": ""}
    (shown, _) = lexeval.preview(rows, labels=labels, template=write("own.txt", blocks("prompts.md", "jinja")[0]))
    assert "one of:\n- Fees: what is paid\n- Term\n" in shown["prompt"]
