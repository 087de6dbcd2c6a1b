from lexeval._support.display import Table, csv_text, percent

TABLE = Table("A <b> & $1", ("Name", "F1"), [("<i>a_b</i> | 5% [x](y)", "1.0")], ["\x1b[2J"])


def test_a_cell_stays_text_in_html():
    assert "<i>" not in TABLE.html()
    assert "&lt;i&gt;a_b&lt;/i&gt;" in TABLE.html()


def test_a_cell_stays_text_in_markdown():
    assert r"| &lt;i&gt;a_b&lt;/i&gt; \| 5% [x\](y) | 1.0 |" in TABLE.markdown()


def test_a_cell_stays_text_in_latex():
    assert r"\textless{}i\textgreater{}a\_b" in TABLE.latex()
    assert r"\& \$1" in TABLE.latex()
    assert r"5\%" in TABLE.latex()


def test_a_cell_stays_text_in_a_terminal():
    assert "<i>a_b</i> | 5% [x](y)" in TABLE.text()
    assert "\x1b" not in TABLE.text()


def test_a_cell_stays_text_in_a_spreadsheet():
    assert csv_text([["=1+1", " @x", "+a", "-1.5", -2, "a=b"]]) == "'=1+1,' @x,'+a,-1.5,-2,a=b\r\n"


def test_equal_means_are_shown_alike():
    first, second = (0.9 + 0.925) / 2, (0.95 + 0.875) / 2
    assert first != second
    assert percent(first) == percent(second)
    assert percent(second - first, (-0.131, 0.131)) == "0.0 [-13.1, 13.1]"
