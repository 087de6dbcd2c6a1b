"""Reasoning markup, boxes in the working, and option letters in other languages. The replies are model-written."""

import json
from pathlib import Path

import pytest

import lexeval
from lexeval.matching import Reply, match
from lexeval.models.reasoning import answer_start, has_reasoning, without_reasoning
from lexeval.tax.grading.choice import read_choice

CHOICES = ("Damages", "Rescission", "Specific performance", "Restitution")
MARKUPS = [
    ("<think>", "</think>", ""),
    ("[THINK]", "[/THINK]", ""),
    ("◁think▷", "◁/think▷", ""),
    ("<seed:think>", "</seed:think>", ""),
    ("<|channel>thought\n", "<channel|>", "<turn|>"),
    ("<|channel|>analysis<|message|>", "<|end|><|start|>assistant<|channel|>final<|message|>", "<|return|>"),
    ("analysis", "assistantfinal", ""),
    ("<unused94>thought\n", "<unused95>", ""),
    ("<|inner_prefix|>", "<|inner_suffix|>", "<|assistant_end|>"),
    ("<|START_THINKING|>", "<|END_THINKING|><|START_RESPONSE|>", "<|END_RESPONSE|>"),
    ("<|begin_of_thought|>", "<|end_of_thought|><|begin_of_solution|>", "<|end_of_solution|>"),
]


@pytest.fixture
def letter(own):
    """Gives the letter read from a reply, which must be the same for a row's choices and for labels A to D."""

    def read(text, source=""):
        replies = [Reply(text, CHOICES, source=source)], [Reply(text, source=source)]
        [by_choice] = match(own("choice", *"ABCD"), replies[0], embed=False)
        [by_label] = match(own("single", *"ABCD"), replies[1], embed=False)
        assert by_choice.labels == by_label.labels
        return "".join("ABCD"[column] for column in by_choice.labels)

    return read


@pytest.mark.parametrize("name", ["boxed_working", "gemma_channel", "letters_in_chinese"])
def test_right_answers_score_as_right(name):
    file = Path(__file__).parent / "replies" / f"{name}.jsonl"
    rows = [json.loads(line) for line in file.read_text(encoding="utf-8").splitlines()]
    run = lexeval.evaluate(file, model=lambda prompt: next(row["reply"] for row in rows if row["text"] in prompt))
    assert run.marks().right == [True] * 3
    assert not any(run.marks().doubtful)


@pytest.mark.parametrize(("opener", "closer", "end"), MARKUPS)
def test_reasoning_is_not_the_answer(read, opener, closer, end):
    thought = "Final answer: Taxes."
    assert read("ledgar", f"{opener}{thought}{closer}Fees{end}") == ["Fees"]
    assert read("ledgar", f"{thought}{closer}Fees{end}") == ["Fees"]
    assert read("ledgar", f"{opener}{thought}") == []


@pytest.mark.parametrize(
    "reply",
    [
        "Here is my thought process: Final answer: Taxes. Here is my response: Fees",
        "Here is my thought process: it names a charge.\nAnswer: Fees",
        "Final answer: Taxes.\n[BEGIN FINAL RESPONSE]\nFees\n[END FINAL RESPONSE]",
    ],
)
def test_reasoning_that_is_marked_by_phrases(read, reply):
    assert read("ledgar", reply) == ["Fees"]


def test_the_answer_starts_after_the_reasoning():
    assert answer_start("Fees") == 0
    assert answer_start("\n<think>Fees?</think>Fees") == 21
    assert answer_start("<think>Fees?") == 12
    assert without_reasoning("An analysis of Fees") == "An analysis of Fees"
    assert (has_reasoning("Fees"), has_reasoning("[THINK]")) == (False, True)


@pytest.mark.parametrize(
    "reply",
    [
        r"The answer is A, or so it seems. $\boxed{B}$",
        r"$\boxed{\mathbf{B}}$",
        "$\\boxed{B}$\n\nA is wrong, and C does not apply.",
        "$\\boxed{B}$\n\nThe others:\n- A\n- C",
        "$\\boxed{B}$\n\nQ: And the next?\nAnswer: $\\boxed{C}$",
        "Answer: B\n\nAs a check, $\\boxed{12 \\times 500}$.",
        r"At first $\boxed{A}$. But land is unique, so the answer is B.",
        r"$\boxed{A}$. Wait, it is B.",
        r"<answer>B</answer> though I tried \boxed{A}",
    ],
)
def test_a_box_is_the_answer_unless_it_is_working(letter, reply):
    assert letter(reply) == "B"


@pytest.mark.parametrize(
    "reply",
    [
        r"Zunächst \boxed{A}. Endgültige Antwort: B",
        r"先考虑 $\boxed{A}$。最终答案是B。",
        r"$\boxed{B}$。C项错误。",
    ],
)
def test_another_letter_after_a_box_in_another_language_is_doubtful(own, reply):
    [found] = match(own("choice", *"ABCD"), [Reply(reply, CHOICES)], embed=False)
    assert found.labels == (1,)
    assert found.doubtful


def test_a_box_in_the_working_of_a_tax_answer():
    options = ["$100", "$200", "$300"]
    assert read_choice("The basis is $\\boxed{100}$.\n\nFinal answer: $300", options) == 2
    assert read_choice("The basis is $100, so $\\boxed{300}$.", options) == 2


@pytest.mark.parametrize(
    ("reply", "expected"),
    [
        ("[正确答案]B<eoa>", "B"),
        ("A是正确的。", "A"),
        ("正解はＣです。", "C"),
        ("정답은 D입니다.", "D"),
        ("Правильный ответ A", "A"),
        ("الإجابة هي B", "B"),
        ("Die richtige Antwort ist A.", "A"),
        ("A ist richtig.", "A"),
        ("A resposta correta é a letra C.", "C"),
        ("C'est la réponse B qui convient.", "B"),
        ("A mi juicio, la respuesta es D.", "D"),
        ("Cevap C'dir.", "C"),
        ("I lean towards B here.", "B"),
        ("A court would need more facts.", ""),
        ("Hard to tell. A Court would decide.", ""),
        ("D'accord, je ne sais pas.", ""),
        ("It depends on Schedule B and the facts.", ""),
        ("See 26 U.S.C. 61.", ""),
        ("It is not B here.", ""),
        ("B is wrong.", ""),
        ("A和B都不对", ""),
        ("本题应选B、C。", ""),
        ("答案为F。", ""),
    ],
)
def test_the_only_option_letter_is_the_answer_in_any_language(letter, reply, expected):
    assert letter(reply) == expected


def test_a_letter_that_the_question_uses_as_a_name_is_no_answer(own):
    task, source = own("choice", *"ABCD"), "A公司与B公司签订合同。"
    [found] = match(task, [Reply("A公司违约,故选C", CHOICES, source=source)], embed=False)
    assert found.labels == (2,)


def test_a_letter_means_what_the_prompt_showed(own, read):
    task = own("single", "Payment", "Term")
    assert read(task, "答案为A。", prompt="Options:\nA. Term\nB. Payment") == ["Term"]
    [found] = match(task, [Reply("答案为A。", prompt="Options:\n- Term\n- Payment")], embed=False)
    assert found.labels == ()
