import csv
import io
import random
from contextlib import suppress

import pytest

from tokenglass import TokenglassError
from tokenglass.text.numerals import read_numbers
from tokenglass.text.tables import format_table, read_sheet, read_table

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


def test_a_comma_within_a_quoted_heading_is_no_spacing(tmp_path):
    (tmp_path / "a.csv").write_text('"item, if any",text\n1, The dog\n')
    assert read_table(tmp_path / "a.csv") == ([" The dog"], [{"item, if any": "1"}])


def test_a_spaced_header_may_quote_the_wanted_name(tmp_path):
    (tmp_path / "a.csv").write_text('"item", "text"\n1, "Ran, far"\n')
    assert read_table(tmp_path / "a.csv").texts == ["Ran, far"]


@pytest.mark.parametrize("title", ["Text", "Text;;", "sep=;", "Notes, by week"])
def test_a_title_is_not_taken_for_the_header(tmp_path, title):
    (tmp_path / "a.csv").write_text(f"{title}\nid;text;x\n1;The dog;a\n")
    assert read_table(tmp_path / "a.csv").texts == ["The dog"]


def test_a_text_is_not_taken_for_the_header(tmp_path):
    (tmp_path / "a.csv").write_text("text\nHello, text\nThe dog\n")
    assert read_table(tmp_path / "a.csv").texts == ["Hello, text", "The dog"]


def numbers_in(file, content):
    file.write_text(content, encoding="utf-8", newline="")
    sheet = read_sheet(file, ["n"], "", None)
    return read_numbers(sheet, ["n", "x"], file)


@pytest.mark.parametrize(
    "content",
    [
        "n,x\n1234,2.125\n5600000,0.5",
        "n;x\n1234;2,125\n5600000;0,5",
        "n;x\n1.234;2,125\n5.600.000;,5",
        "n;x\n1\u00a0234;2,125\n5'600'000;5,00E-01",
        'n,x\n"1,234",2.125\n"5,600,000",.5',
        'n,x\n1234,"2,125"\n5600000,"0,5"',
        "n\tx\n1.234k\t2.125\n5.6 M\t+0.50",
        "n;x\n1.234e3;2.125\n５６０００００;0.5",
        '{"n": 1234, "x": 2.125}\n{"n": 5.6e6, "x": "0.5"}',
    ],
)
def test_numbers_as_people_spell_them(tmp_path, content):
    assert numbers_in(tmp_path / "a.txt", content) == [[1234, 5_600_000], [2.125, 0.5]]


@pytest.mark.parametrize(
    ("content", "complaint"),
    [
        ('n,x\n"1,234",2\n', "Line 2.*'1,234'.*1.234 or 1234"),
        ("n;x\n1,234;2.125\n", "may be"),
        ("n;x\n1;2.5\n1;2,5\n1;2,125\n", "Line 4.*may be"),
        ("n,x\n1,2\n3,n/a\n", "Line 3.*'n/a'.*put a number"),
        ("n,x\n1,nan\n", "put a number"),
        ("n,x\n1,\n", "put a number"),
        ("n,x\n1,1.2.3\n", "put a number"),
        ('{"n": 1, "x": true}', "put a number"),
    ],
)
def test_a_doubtful_number_is_refused_with_its_line(tmp_path, content, complaint):
    with pytest.raises(TokenglassError, match=complaint):
        numbers_in(tmp_path / "a.txt", content)


def saved_somehow(dice, rows):
    """The rows as one of many spreadsheets would save them."""
    output, delimiter = io.StringIO(), dice.choice(",;\t|")
    end, quoting = dice.choice(["\n", "\r\n"]), dice.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
    writer = csv.writer(output, delimiter=delimiter, lineterminator=end, quoting=quoting)
    blanks = [[], [""] * len(rows[0])]
    writer.writerows(dice.choices([["My table, 2nd try"], ["Text"], *blanks], k=dice.randrange(4)))
    writer.writerow(map(dice.choice([str.lower, str.upper, str.title]), rows[0]))
    for row in rows[1:]:
        writer.writerows([row, *dice.choices(blanks, k=dice.randrange(2))])
    return output.getvalue().encode(dice.choice(["utf-8", "utf-8-sig", "utf-16"]))


def test_fuzzed_tables_give_what_was_saved_and_damaged_ones_no_traceback(tmp_path):
    dice, file = random.Random(0), tmp_path / "a.csv"
    for _ in range(300):
        count = dice.randint(1, 5)
        texts = ["".join(dice.choices(" ab,;\t|\"'\né=", k=6)) + "z" for _ in range(count)]
        values = [round(dice.uniform(0, 10 ** dice.randrange(8)), 2) for _ in range(count)]
        marks = str.maketrans(",.", dice.choice([",.", ".,", " ,", "'."]))
        spelled = [f"{value:,.2f}".translate(marks) for value in values]
        saved = saved_somehow(
            dice, [["a, b", "text", "x"], *zip(texts, texts, spelled, strict=True)]
        )
        file.write_bytes(saved)
        assert read_table(file).texts == texts, saved
        sheet = read_sheet(file, ["x"], "", None)
        names = list(next(iter(sheet.rows.values())))
        assert read_numbers(sheet, names[2:], file) == [values], saved

        damaged = bytearray(saved[: dice.randint(len(saved) // 2, len(saved))])
        for _ in range(dice.randrange(4)):
            damaged[dice.randrange(len(damaged))] = dice.choice(b'",;\n\r\0\xff{e.-9')
        file.write_bytes(damaged)
        with suppress(TokenglassError):
            read_table(file)
        with suppress(TokenglassError):
            read_numbers(read_sheet(file, ["x"], "", None), names[2:], file)
