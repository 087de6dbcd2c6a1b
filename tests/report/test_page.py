"""The report in a browser."""

# ruff: noqa: F811 - pytest passes the imported fixtures by name

import io
import re
import shutil
from pathlib import Path

import pytest
from matplotlib.image import imread
from playwright.sync_api import expect

import lexeval
from lexeval import write_report
from tests.browser import browser, page  # noqa: F401
from tests.firefox import ENTER, TAB, firefox  # noqa: F401
from tests.helpers import write, write_jsonl

MARKUP = "</script><script>alert(1)</script><img src=x onerror=alert(2)><!-- <b>bold</b> &amp; {{ 7 * 7 }}"
LABEL = "<i onclick=alert(3)>Rent</i>"
FIRST = "the <u>first</u> & #1"
RELEASED = Path(__file__).parents[1] / "released" / "b021bc6"
WRONG = [i for i in range(60) if (i % 2 == 0) != (i % 3 == 0) or i == 5]


@pytest.fixture(scope="module")
def written(tmp_path_factory):
    """Three runs on 60 rows that share a line. Every third row is of Term; the first model says Term on even rows."""
    folder = tmp_path_factory.mktemp("page")
    rows = [
        {"text": f"THE LEASE\nClause number {i}. {MARKUP * (i == 1)}", "label": LABEL if i % 3 else "Term"}
        | {"ref": f"L-{100 + i}"}
        for i in range(60)
    ]
    file = write_jsonl(folder / "clauses.jsonl", rows)

    def first(number):
        return "" if number == 5 else f"{LABEL}\n{MARKUP * (number == 1)}" if number % 2 else "Term"

    def run(name, answer):
        def model(prompt):
            return answer(int(re.search(r"Clause number (\d+)", prompt)[1]))

        return lexeval.evaluate(file, model=model, name=name, price=(0, 0), out=folder / name[:3], progress=False)

    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("LEXEVAL_HOME", str(folder / "home"))
        best = run("best", lambda number: LABEL if number % 3 or number == 0 else "Term")
        runs = [run(FIRST, first), run("second", lambda number: "Term"), best]
        return write_report(runs, folder / "report.html", title=MARKUP), runs


@pytest.fixture
def opened(page, written):
    page.goto(written[0].path.as_uri())
    return page


def show(page, runs, **options):
    page.goto(write_report(runs, **options).path.resolve().as_uri())


def expect_rows(page, numbers):
    """`numbers` count from 0, and the page counts the lines of a JSON Lines file from 1."""
    shown = [re.compile(rf"^(row|example) {number + 1}$") for number in numbers]
    expect(page.locator(".remarks small:first-of-type")).to_have_text(shown)


def choose(page, **boxes):
    for name, words in boxes.items():
        page.select_option(f"#{name}", label=words)


def search(page, words):
    page.locator("#search").clear()
    page.locator("#search").press_sequentially(words)


def test_markup_in_a_document_an_answer_a_label_and_a_name_stays_text(opened, written):
    example = opened.locator(".example").nth(1)
    example.locator("summary").click()
    assert example.locator("pre").text_content() == written[1][0].rows[1].prompt
    assert example.locator(".answer").inner_text() == f"{LABEL}\n{MARKUP}"
    assert example.locator(".labels").first.inner_text() == LABEL
    assert opened.title() == opened.inner_text("h1") == MARKUP
    opened.get_by_role("link", name=FIRST).click()
    expect(opened.locator("#count")).to_have_text(f"60 of 60 examples of {FIRST}")
    assert opened.locator("i, u, img[src=x]").count() == 0
    assert opened.locator("script").count() == 2


def test_the_page_fetches_nothing_and_draws_every_plot(page, written):
    asked, complaints = [], []
    page.on("request", lambda request: asked.append(request.url))
    page.on("console", lambda message: complaints.append(message.text))
    page.goto(written[0].path.as_uri())
    assert [url for url in asked if not url.startswith("data:")] == [written[0].path.as_uri()]
    assert page.evaluate("[...document.images].map(image => image.naturalWidth > 0)") == [True] * 2
    assert not complaints


def test_it_opens_on_the_decision_which_leads_to_the_errors(opened):
    expect(opened.locator("header")).to_contain_text("contains documents, prompts and answers")
    expect(opened.locator(".headline")).to_have_text(f"best leads {FIRST} by {100 * (len(WRONG) - 1) / 60:.1f} points.")
    expect(opened.locator(".figures")).to_be_in_viewport()
    opened.get_by_role("link", name="Its errors").click()
    expect_rows(opened, [0])
    expect(opened.locator("#run")).to_be_in_viewport()


def test_examples_are_filtered_by_result_label_words_and_run(opened):
    choose(opened, result="Wrong")
    expect_rows(opened, WRONG)
    choose(opened, result="Unanswered")
    expect_rows(opened, [5])
    choose(opened, result="Right", label="Term")
    expect_rows(opened, range(0, 60, 6))
    choose(opened, run="second")
    expect_rows(opened, range(0, 60, 3))
    search(opened, "NUMBER 3")
    expect_rows(opened, [3, 30, 33, 36, 39])
    search(opened, "term")  # every prompt and answer has it, and no document
    expect_rows(opened, [])
    choose(opened, within="Answers")
    expect_rows(opened, range(0, 60, 3))


def test_a_row_shows_its_documents_opening_and_the_users_columns(opened):
    search(opened, "l-142")
    expect_rows(opened, [42])
    expect(opened.locator(".excerpt")).to_have_text("THE LEASE Clause number 42.")
    expect(opened.locator(".fields > *")).to_have_text(["ref", "L-142"])


def test_back_a_reload_and_a_link_give_the_same_view(opened):
    choose(opened, run="second", label=LABEL, result="Wrong")
    search(opened, "number 1")
    rows = [1, 10, 11, 13, 14, 16, 17, 19]
    expect_rows(opened, rows)
    opened.get_by_role("link", name="Decision").click()
    opened.get_by_role("link", name="Examples", exact=True).click()
    other = opened.context.new_page()
    other.goto(opened.url)
    opened.goto("about:blank")
    for tab, step in ((other, other.reload), (opened, opened.go_back), (opened, opened.reload)):
        step()
        expect_rows(tab, rows)
        expect(tab.locator("#count")).to_contain_text("examples of second")
        expect(tab.locator("#count")).to_be_in_viewport()
        expect(tab.locator("#run :checked, #label :checked, #result :checked")).to_have_text(["second", LABEL, "Wrong"])
        expect(tab.locator("#search")).to_have_value("number 1")
    for _ in range(3):
        opened.go_back()
    expect(opened.locator("#count")).to_contain_text("40 of 60")
    expect(opened.locator("#search")).to_have_value("")


def test_an_address_of_another_report_is_not_passed_off_as_this_one(page, written):
    page.goto(written[0].path.as_uri() + "#run=gone&result=wrong&at=errors")
    expect(page.get_by_role("alert")).to_contain_text("names gone")
    expect(page.locator("#count")).to_have_text(f"60 of 60 examples of {FIRST}")
    page.goto(written[0].path.as_uri() + "#result=differ&sort=constructor&rows=x&within=y&given=z&label=Fees")
    expect(page.get_by_role("alert")).to_contain_text("names Fees")
    expect_rows(page, range(50))


def test_labels_are_sorted_and_a_label_or_a_confusion_leads_to_its_rows(opened):
    names = opened.locator("#labels tbody th")
    expect(names).to_have_text([LABEL, "Term"])
    opened.get_by_role("button", name="F1").click()
    expect(names).to_have_text(["Term", LABEL])
    expect(opened.get_by_role("button", name="F1")).to_be_focused()
    names.get_by_role("link").first.click()
    expect(opened.locator("#count")).to_contain_text("10 missed, 20 wrongly given")
    opened.get_by_label(f"Term given as {LABEL}: 10").click()
    expect_rows(opened, range(3, 60, 6))
    opened.get_by_label(f"{LABEL} given as (unanswered): 1").click()
    opened.reload()
    expect_rows(opened, [5])
    expect(names).to_have_text(["Term", LABEL])


def test_the_errors_on_a_label_leave_out_rows_that_are_wrong_on_another(page):
    golds = [["Fees"], ["Fees"], ["Term"], ["Fees", "Term"], ["Term"]]
    answers = ["Fees, Term", "Term", "Fees", "Fees", "Term"]
    file = write_jsonl("multi.jsonl", [{"text": f"Row #{i}", "labels": gold} for i, gold in enumerate(golds)])
    run = lexeval.evaluate(file, model=lambda prompt: answers[int(prompt.split("#")[1][0])], progress=False)
    show(page, run)
    for result, rows in {"Wrong": [1, 2], "Missed": [1], "Wrongly given": [2], "Right": [0, 3]}.items():
        choose(page, label="Fees", result=result)
        expect_rows(page, rows)
    page.get_by_role("link", name="Fees → Term").click()
    expect_rows(page, [1])


def test_any_two_runs_get_a_test_and_the_rows_on_which_they_differ(opened, written):
    choose(opened, run="best", versus="second")
    expected = lexeval.compare(*written[1][1:])
    expect(opened.locator("#pair tbody tr").first).to_contain_text(f"{expected.p_value:.4f}")
    expect_rows(opened, [i for i in range(60) if i % 3 or i == 0])
    choose(opened, result="Only the other is right")
    expect_rows(opened, [0])
    expect(opened.locator(".other .answer")).to_have_text("Term")
    choose(opened, run="second", result="Only this run is right")
    expect_rows(opened, [0])


def test_search_leaves_out_the_demonstrations(page, sample_run):
    run = sample_run(shots=4)
    rows = [row.id for row in run.rows if "party" in row.document.lower()]
    assert 0 < len(rows) < sum("party" in row.prompt.lower() for row in run.rows)
    show(page, run)
    search(page, "party")
    expect_rows(page, rows)
    expect(page.locator(".excerpt mark")).to_have_count(len(rows))


def test_search_ignores_typography_marks_the_words_and_says_what_it_skipped(page):
    texts = ["İİİ İzmir: the Company\u2019s o\ufb03ce", "the Company's office", "word " * 900 + "Company's office"]
    rows = [f"{text},{label}\n" for text, label in zip(texts, ["Rent", "Term", "Rent"], strict=True)]
    file = write("c.csv", "text,label\n" + "".join(rows))
    show(page, lexeval.evaluate(file, model=lambda prompt: "Rent", context=400, progress=False))
    search(page, "company's office")
    expect(page.locator("mark")).to_have_text(["Company\u2019s o\ufb03ce", "Company's office"])
    expect(page.locator("#count")).to_contain_text("did not see of 1 truncated document.")
    expect(page.locator(".remarks small:first-of-type")).to_have_text(["row 2", "row 3"])  # the header is row 1
    search(page, "izmir")
    expect(page.locator("mark")).to_have_text(["İzmir"])


def test_the_label_filter_includes_the_answers_of_the_compared_run(opened):
    choose(opened, run="best", versus="second", label="Term")
    expect_rows(opened, [i for i in range(60) if i % 3 or i == 0])


def test_a_link_keeps_its_run_when_the_report_gains_a_namesake(page):
    file = write_jsonl("c.jsonl", [{"text": f"Clause {i}", "label": "Term" if i % 4 else "Rent"} for i in range(12)])
    first = lexeval.evaluate(file, model=lambda prompt: "Term", name="m", n=8, out="first", progress=False)
    second = lexeval.evaluate(file, model=lambda prompt: "Rent", name="m", out="second", progress=False)
    show(page, first)
    link = page.locator("a[href*='result=wrong']").first.evaluate("link => link.href")
    for runs in ([second, first], [second]):
        write_report(runs)
        page.goto("about:blank")
        page.goto(link.replace("at=errors", "at=examples"))
        if first in runs:
            expect_rows(page, [row.id for row in first.rows if row.id % 4 == 0])
        else:
            expect(page.get_by_role("alert")).to_be_in_viewport(ratio=1)


def test_arrow_keys_in_a_list_are_one_step_back(opened):
    for name in ("label", "result"):
        for _ in range(2):
            opened.locator(f"#{name}").press("ArrowDown")
    expect(opened.locator("#result")).to_have_value("wrong")
    opened.go_back()
    expect(opened.locator("#result")).to_have_value("")
    expect(opened.locator("#label")).not_to_have_value("")
    opened.go_back()
    expect(opened.locator("#label")).to_have_value("")


def test_the_decision_needs_no_sideways_scrolling_on_a_phone(opened):
    opened.set_viewport_size({"width": 360, "height": 740})
    edges = opened.locator(".card td").evaluate_all("cells => cells.map(cell => cell.getBoundingClientRect().right)")
    assert 0 < max(edges) <= 360


def test_after_show_more_tab_goes_to_row_51(opened):
    opened.locator("#more").press("Enter")
    opened.keyboard.press("Tab")
    expect(opened.locator(".example").nth(50).locator("summary")).to_be_focused()
    opened.reload()
    expect_rows(opened, range(60))


def test_dark_mode_darkens_the_page_and_its_plots(opened):
    def brightness(part):
        return imread(io.BytesIO(opened.locator(part).first.screenshot()))[..., :3].mean()

    assert min(map(brightness, ("#decision", "img"))) > 0.85
    opened.emulate_media(color_scheme="dark")
    assert max(map(brightness, ("#decision", "img"))) < 0.2


def test_a_long_name_and_its_mean_are_in_view_together(page):
    options = {"model": lambda prompt: "None", "data": "sample", "n": 2, "progress": False}
    names = ("meta-llama/Llama-3.1-70B-Instruct", "small")
    show(page, [lexeval.evaluate("all", name=name, **options) for name in names])
    row = page.get_by_role("region", name="Table 2").locator("tbody tr").first
    for width in (1920, 390):
        page.set_viewport_size({"width": width, "height": 900})
        row.evaluate("row => row.scrollIntoView({ block: 'center', inline: 'start' })")
        for cell in (row.locator("th"), row.locator("td").first):
            expect(cell).to_be_in_viewport(ratio=0.99)
        assert page.evaluate("document.documentElement.scrollWidth") == width
    row.locator("td").last.scroll_into_view_if_needed()
    expect(row.locator("th")).to_be_in_viewport(ratio=0.99)
    expect(page.get_by_role("region", name="Table 2").locator("thead th").nth(1)).to_have_text("Mean")


def test_one_report_holds_the_released_runs_of_all_three_suites(page):
    folders = [shutil.copytree(RELEASED / name, name) for name in ("run", "tax", "bench")]
    runs = list(map(lexeval.load_run, folders))
    show(page, folders)
    expect(page.locator(".card h2")).to_have_text([run.task.title for run in runs])
    expect(page.locator(".example").first).to_contain_text("did not store the document separately")
    for place, run in enumerate(runs):
        page.select_option("#run", index=place)
        expect(page.locator(".example.right")).to_have_count(sum(run.marks().right))
        expect(page.locator(".example")).to_have_count(len(run.marks().places))
    expect(page.locator(".excerpt").first).to_have_text(runs[2].rows[0].prompt)


def test_a_review_threshold_is_in_the_opening_and_leads_to_its_rows(page):
    """The surest 80 of 100 answers are right, but for the very surest."""
    file = write_jsonl("task.jsonl", [{"text": "a", "label": "Rent"}, {"text": "b", "label": "Term"}])
    rows = [
        {"answer": "Rent", "prediction": "Rent" if 20 <= i < 99 else "Term", "confidence": i / 100} for i in range(100)
    ]
    run = lexeval.score(file, write_jsonl("answers.jsonl", rows), target_accuracy=0.8)
    show(page, run)
    threshold = run.to_json()["threshold"]
    expect(page.locator("#decision")).to_contain_text(f"confidence of {threshold:.2f} or more, at least 80% are right")
    expect(page.get_by_alt_text("accuracy against coverage, and calibration")).to_be_visible()
    page.get_by_role("link", name="Rows to review").click()
    expect_rows(page, range(round(100 * threshold)))
    page.get_by_role("link", name="Accepted, and wrong").click()
    expect_rows(page, [*range(round(100 * threshold), 20), 99])
    assert "at least 80% are right" in write_report(run, "r.md").path.read_text()


def test_a_study_opens_on_its_verdict(page, server):
    file = write_jsonl("c.jsonl", [{"text": f"On {x} {i}", "label": x} for i, x in enumerate(["Rent", "Term"] * 30)])
    server.answer = lambda call: "Term" if call.body["model"] == "good" and "On Term" in call.prompt else "Rent"
    study = lexeval.study(file, model=["poor", "good"], price="1,1", budget=1, race=True, progress=False)
    show(page, study.folder)
    expect(page.locator(".headline")).to_have_text(study.verdict[0])
    page.get_by_role("link", name="The errors of good").click()
    expect(page.locator("#count")).to_have_text(re.compile(r"^0 of \d+ examples of good"))


def test_choices_are_shown_by_their_text(page, sample_run):
    show(page, run := sample_run("case_hold"))
    row = run.rows[0]
    assert page.locator(".labels").first.inner_text() == f"{row.gold[0] + 1}. {row.choices[row.gold[0]]}"


def test_a_page_without_examples_holds_no_document_and_keeps_its_labels(page, sample_run):
    run = sample_run(n=3)
    show(page, run, examples=False)
    assert not any(row.document[:40] in Path("report.html").read_text(encoding="utf-8") for row in run.rows)
    expect(page.locator("#labels tbody tr")).to_have_count(len({row.gold for row in run.rows}))
    expect(page.locator("#examples")).to_be_hidden()


def test_the_issues_counts_on_chatgpts_real_answers(page, shared):
    show(page, lexeval.score("unfair_tos", shared / "paper" / "unfair_tos_zero_shot.jsonl"))
    choose(page, label="Content removal", result="Wrong")
    expect(page.locator("#count")).to_contain_text("291 of 1,000")


def test_firefox_on_a_dark_phone(firefox, written):
    firefox.goto(written[0].path.as_uri())
    firefox.click("#more")
    firefox.type(TAB)
    firefox.until("$('.example:nth-child(51) summary:focus')")
    firefox.click("#labels tbody a")
    firefox.click("#search")
    firefox.type(f"number 2{ENTER}")
    firefox.until("$('#count').textContent.startsWith('7 of 60')")
    firefox.reload()
    firefox.until("$('#count').textContent.startsWith('7 of 60') && $('#search').value === 'number 2'")
    firefox.back()
    firefox.until(f"$('#count').textContent.startsWith('{len(WRONG)} of 60') && $('#search').value === ''")
    firefox.until("getComputedStyle(document.body).backgroundColor === 'rgb(20, 24, 31)'")
    firefox.until("document.documentElement.scrollWidth <= 390")
