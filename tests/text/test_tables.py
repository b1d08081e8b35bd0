import csv
import io

import pytest

from tokenglass import TokenglassError
from tokenglass.text.tables import format_table, read_table

TEXTS = ['He said, "no".', "Two\nlines; one cell"]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", 'item,sentence\n1,"He said, ""no""."\n2,"Two\nlines; one cell"\n'),
        (
            "a.CSV",
            'My study\n\nitem;Sentence \r\n1;"He said, ""no""."\r\n;\r\n2;"Two\nlines; one cell"',
        ),
        ("a.tsv", 'item\tsentence\n1\tHe said, "no".\n2\t"Two\nlines; one cell"\n'),
        (
            "a.jsonl",
            '{"item": "1", "sentence": "He said, \\"no\\"."}\n\n'
            '{"item": "2", "sentence": "Two\\nlines; one cell"}',
        ),
    ],
)
def test_tables_as_people_save_them(tmp_path, name, content):
    (tmp_path / name).write_bytes(content.encode("utf-8-sig"))
    assert read_table(tmp_path / name, "sentence") == (TEXTS, [{"item": "1"}, {"item": "2"}])


def test_commas_in_a_single_column_are_text(tmp_path):
    (tmp_path / "a.csv").write_text("text\nYes, she said.\n")
    assert read_table(tmp_path / "a.csv").texts == ["Yes, she said."]


@pytest.mark.parametrize(
    ("name", "content", "complaint"),
    [
        ("a.csv", "id,words\n1,a\n", "no column 'text'.*id,words"),
        ("a.csv", "id,text\n1,a, b\n", "Line 2.*more cells"),
        ("a.csv", 'id,text\n1,"a\n2,b\n', "stray quote"),
        ("a.csv", "text,text\na,b\n", "two columns"),
        ("a.csv", "id,text\n", "no text"),
        ("a.jsonl", '{"text": "a"}\n{"text": 1}\n', "Line 2"),
        ("a.jsonl", '{"text": "a"}\n[\n', "Line 2.*not a JSON object"),
    ],
)
def test_a_bad_table_is_refused_with_its_line(tmp_path, name, content, complaint):
    (tmp_path / name).write_text(content)
    with pytest.raises(TokenglassError, match=complaint):
        read_table(tmp_path / name)


def test_a_formula_stays_text_and_a_number_stays_a_number():
    cells = ["=1+1", "@SUM(A1)", "-2+3", "-1.5", "-", "a=b"]
    written = format_table([{"text": cell} for cell in cells])
    assert [row["text"] for row in csv.DictReader(io.StringIO(written))] == [
        "'=1+1",
        "'@SUM(A1)",
        "'-2+3",
        "-1.5",
        "-",
        "a=b",
    ]


def test_a_space_after_the_comma_is_text_unless_the_header_has_it_too(tmp_path):
    file = tmp_path / "items.csv"
    file.write_text('item, text\n1, The dog\n2, "Ran, far"\n')
    assert read_table(file).texts == ["The dog", "Ran, far"]
    file.write_text("item,text\n1, The dog\n")
    assert read_table(file).texts == [" The dog"]
