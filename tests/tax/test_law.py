import threading
import zipfile
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler
from pathlib import Path

import pytest

from lexeval import tax
from lexeval.errors import DataError, SetupError
from lexeval.tax.law.citation import find_citations, parse_citation
from lexeval.tax.law.reader import read_sections
from lexeval.tax.search import indexing
from tests.helpers import write, write_jsonl
from tests.tax.toy_law import uslm

USLM = """<uscDoc xmlns="http://xml.house.gov/schemas/uslm/1.0"><main><title><toc>Contents</toc>
<section identifier="/us/usc/t26/s1400Z–2"><heading>Zones</heading>
 <subsection><num value="a">(a)</num><heading>Rule</heading><chapeau>The excess of—</chapeau>
  <paragraph><num value="1">(1)</num><content>value under <ref>section 83</ref> today, over</content></paragraph>
  <paragraph><num value="2">(2)</num><content>cost,</content></paragraph>
  <continuation>is income.</continuation></subsection>
 <sourceCredit>Added in 2017</sourceCredit><notes><note><section><content>Another act</content></section></note></notes>
</section>
<section identifier="/us/usc/t26/s4" status="repealed"><content>Gone</content></section>
</title></main></uscDoc>"""
ECFR = """<DIV5><DIV8 N="1.1031(a)-1" TYPE="SECTION"><HEAD>§ 1.1031(a)-1 Swaps.</HEAD>
<P>(h) <I>Sales</I>—(1) <I>In general.</I> (i) First numeral.</P><P>(ii) Second numeral.</P>
<P>(2) Other sales.</P><FP>A loss is capped.</FP><P>(i) <I>Dates.</I> A letter.</P><P>(j) Last.</P>
<CITA>[T.D. 1]</CITA></DIV8></DIV5>"""


def indexed(*files):
    return tax.index(*files, law="law", progress=False)


@pytest.mark.parametrize("zipped", [False, True])
def test_uslm_keeps_running_text_and_drops_what_is_not_law(zipped):
    with zipfile.ZipFile("code.zip", "w") as archive:
        archive.writestr("usc26.xml", USLM)
    law = indexed("code.zip" if zipped else write("code.xml", USLM))
    assert len(law) == 1
    text = "(a) Rule. The excess of—\n(1) value under section 83 today, over\n(2) cost,\nis income."
    assert law.provision("1400Z-2(a)") == tax.Document("1400Z-2(a)", "Zones > Rule", text)
    assert law.provision("26 U.S.C. § 1400Z–2(a)(2)").text == "(a) Rule. The excess of—\n(2) cost,\nis income."
    assert law.provision("4") is None


def test_ecfr_depth_is_inferred_and_a_continuation_stays_with_its_paragraph():
    law = indexed(write("cfr.xml", ECFR))
    assert law.provision("1.1031(a)-1(h)(1)(i)").text.endswith("First numeral.")
    assert law.provision("1.1031(a)-1(h)(2)").text.endswith("Other sales.\nA loss is capped.")
    assert law.provision("1.1031(a)-1(i)").text == "(i) Dates. A letter."
    assert "T.D." not in law.provision("1.1031(a)-1").text


def test_entities_are_not_expanded():
    secret = write("secret.txt", "classified").resolve()
    doctype = f'<!DOCTYPE DIV8 [<!ENTITY file SYSTEM "{secret.as_uri()}"><!ENTITY word "classified">]>'
    (section,) = read_sections(write("cfr.xml", f'{doctype}<DIV8 N="1.1-1"><P>(a) See &file; &word; it.</P></DIV8>'))
    assert [line.text for line in section.lines] == ["(a) See &file; &word; it."]


def test_a_long_subsection_is_cut_into_its_paragraphs():
    text = "(a) Rule.\n" + "\n".join(f"({i}) " + "word " * 1000 for i in (1, 2, 3))
    (section,) = read_sections(write_jsonl("cfr.jsonl", [{"section": "1.1-1", "text": text}]))
    assert [document.citation for _, document in section.documents()] == [f"1.1-1(a)({i})" for i in (1, 2, 3)]


def test_indexing_adds_to_the_law_and_replaces_a_section_given_again(law):
    before = len(law)
    law = indexed(write("new.xml", uslm({"1014": ("Death", {"a": "Amended."}), "9": ("New", {"a": "A zeppelin."})})))
    assert len(law) == before + 1
    assert law.provision("1014(a)").text == "(a) Amended."
    assert law.search("zeppelin", retriever="keyword")[0].citation == "9(a)"
    assert len(list(law.folder.glob("keywords-*"))) == 1


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("cut.xml", USLM[:400], "cannot be read as XML"),
        ("page.xml", "<html/>", "contains no sections"),
        ("bad.zip", "text", "not a valid zip"),
        ("rows.jsonl", '{"section": "1.1-1", "text": " "}', "row 1"),
    ],
)
def test_a_bad_file_is_named_and_changes_nothing(law, name, text, cause):
    with pytest.raises(DataError, match=f"{name}.*{cause}"):
        indexed(write(name, text), write("good.xml", USLM))
    assert tax.Law("law").digest == law.digest


def test_a_missing_damaged_or_newer_store_is_explained(law):
    with pytest.raises(SetupError, match="Run `lexeval tax index`"):
        tax.Law("elsewhere")
    stored = bytearray(Path("law/law.sqlite").read_bytes())
    stored[63] = 2  # SQLite's user_version
    for content, cause in ((bytes(stored), "Upgrade lexeval"), ("text" * 100, "is damaged")):
        write("law/law.sqlite", content)
        with pytest.raises(DataError, match=cause):
            tax.Law("law")


def test_with_no_file_both_titles_are_downloaded_once(monkeypatch):
    write("site/cfr26.xml", ECFR)
    with HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory="site")) as site:
        threading.Thread(target=site.serve_forever, args=(0.01,), daemon=True).start()
        for name in indexing.TITLES:
            monkeypatch.setitem(indexing.TITLES, name, f"http://127.0.0.1:{site.server_port}/{name}")
        with pytest.raises(SetupError, match=r"cannot download .*404.*need no download"):
            indexed()
        with zipfile.ZipFile("site/usc26.xml.zip", "w") as archive:
            archive.writestr("usc26.xml", USLM)
        assert indexed().to_json()["titles"] == {"26 CFR": 1, "26 U.S.C.": 1}
        Path("site").rename("gone")
        assert indexed().to_json()["sections"] == 2
        site.shutdown()


@pytest.mark.parametrize(
    ("text", "plain"),
    [
        ("I.R.C. § 83(b)", "83(b)"),
        ("Treas. Reg. §1.83–1(b)(2)", "1.83-1(b)(2)"),
        ("section 199a", "199A"),
        ("x", "None"),
    ],
)
def test_citations_are_read_as_people_write_them(text, plain):
    assert str(parse_citation(text)) == plain


def test_amounts_and_option_numbers_are_not_citations():
    found = find_citations("In 2023 she paid $1.50, so (3) under section 83 and 1.83-1(b), with 1011(b).")
    assert [*map(str, found)] == ["83", "1.83-1(b)", "1011(b)"]


def test_every_released_and_generated_citation_resolves(real_law, shared, exam):
    released = [text for question in tax.read_questions(shared / "tax/released") for text in question.citations]
    assert len(released) == 1072
    for text in {*released, *(text for question in exam for text in question.citations)}:
        assert real_law.provision(text).citation == text
    assert "For determining loss" in real_law.provision("1.1015-4(a)").text
    assert "Aktiengesellschaft" in real_law.provision("301.7701-2(b)(8)").text


@pytest.mark.parametrize(("name", "count"), [("usc09.xml", 31), ("ecfr_1_part51.xml", 6), ("ecfr_26_1.1012-1.xml", 1)])
def test_official_samples_have_their_known_sections(shared, name, count):
    assert len(list(read_sections(shared / "tax/samples" / name))) == count
