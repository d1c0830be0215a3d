import html
import io
import random
import textwrap
import zipfile
import zlib
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import docx
import pypdfium2
import pytest
from docx.oxml import parse_xml
from docx.shared import Pt
from hypothesis import given
from hypothesis import strategies as st
from support import EXAMPLES, paragraph, saved

import scd_ray
from scd_ray.documents import pdf_process
from scd_ray.documents.document import Breaks
from scd_ray.documents.formats import parse
from scd_ray.errors import DocumentError, StorageError

TITLE, *TWO = (EXAMPLES / "two-authors.txt").read_text().strip().split("\n\n")
ONE = (EXAMPLES / "one-author.txt").read_text().strip().split("\n\n")[1:]
PARAGRAPHS = [
    TITLE,
    *TWO,
    "A café \u2013 \u201cwell-known\u201d, they said \u2013 stood next to it.",
]


@given(
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]),
    newline=st.sampled_from(["\n", "\r\n", "\r"]),
    layout=st.sampled_from([(None, 0), (None, 1), (None, 3), (60, 1), (72, 2), (80, 1), (120, 1)]),
    trailing=st.sampled_from(["", "  ", "\t"]),
    final=st.integers(0, 3),
)
def test_text_as_it_is_saved_gives_one_answer(general, encoding, newline, layout, trailing, final):
    width, blanks = layout
    blocks = [textwrap.wrap(text, width) if width else [text] for text in PARAGRAPHS]
    text = (newline * (blanks + 1)).join(
        newline.join(line + trailing for line in block) for block in blocks
    )
    document = parse("Mon café.TXT", (text + newline * final).encode(encoding))
    assert replace(general.analyze(document), paragraph_spans=[]) == replace(
        general.analyze(PARAGRAPHS), paragraph_spans=[]
    )


def test_wrapped_text_without_blank_lines_needs_indents():
    def wrapped(indent):
        return "\n".join(textwrap.fill(text, 70, initial_indent=indent) for text in TWO).encode()

    assert parse("a.txt", wrapped("    ")).paragraphs == TWO
    with pytest.raises(DocumentError, match="--paragraphs lines"):
        parse("a.txt", wrapped(""))
    assert len(parse("a.txt", wrapped(""), Breaks.LINES).paragraphs) > 20


def test_short_lines_and_sentences_are_not_taken_for_wrapping():
    sentences = [f"{sentence}." for sentence in " ".join(ONE).rstrip(".").split(". ")]
    assert parse("a.txt", "\n".join(sentences).encode()).paragraphs == sentences


def test_problems_keep_pans_units():
    assert parse("problem-1.txt", b"one\rstill \n\ntwo\r\n").paragraphs == ["one\rstill ", "two"]


def test_markup_is_not_prose():
    page = """<html><head><title>T</title><style>p{}</style></head><body>
    <nav>Home</nav><h1>A <i>head</i></h1>
    <div>Loose<!-- no --> text<p>One<br>line &amp; more</p>tail</div>
    <pre>code</pre><script>x</script>
    <blockquote><p>Said</p></blockquote><p hidden>no</p><footer>Foot</footer></body></html>"""
    document = parse("a.html", page.encode())
    assert document.paragraphs == ["A head", "Loose text", "One line & more", "tail", "Said"]
    assert document.marked == {0: "heading", 4: "quotation"}
    markdown = (
        "---\ntitle: x\n---\n# Head\nSome *soft*\n[wrap](http://x).\n\n```\ncode\n```\n> "
        "Said\n\n- item"
    )
    assert parse("a.md", markdown.encode()).paragraphs == [
        "Head",
        "Some soft wrap.",
        "Said",
        "item",
    ]


def test_word_tables_and_tracked_changes():
    document = docx.Document()
    document.sections[0].header.paragraphs[0].text = "Running head"
    document.add_heading("Head")
    document.add_table(1, 2).cell(0, 1).text = "In a cell"
    document.add_paragraph("Said", "Quote")
    tracked = document.add_paragraph("Kept")._p
    names = 'xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main"'
    tracked.append(parse_xml(f"<w:del {names}><w:r><w:delText>gone</w:delText></w:r></w:del>"))
    tracked.append(parse_xml(f"<w:ins {names}><w:r><w:t>, added</w:t></w:r></w:ins>"))
    read = parse("a.docx", saved(document))
    assert (read.paragraphs, read.marked) == (
        ["Head", "In a cell", "Said", "Kept, added"],
        {0: "heading", 2: "quotation"},
    )


@pytest.mark.parametrize("layout", ["spaced", "double spaced and indented", "justified"])
def test_all_formats_agree(general, convert, tmp_path, layout):
    rng = random.Random(0)
    body = [*TWO, *ONE, *(paragraph(3, rng).capitalize() for _ in range(14))]
    quotation = f'"{ONE[0]}"'
    document = docx.Document()
    style = document.styles["Normal"].paragraph_format
    if layout == "double spaced and indented":
        style.line_spacing, style.space_after, style.first_line_indent = 2, Pt(0), Pt(36)
    if layout == "justified":
        style.alignment = 3
    document.sections[0].header.paragraphs[0].text = "An essay, draft 3"
    document.sections[0].footer.paragraphs[0].text = "Town school"
    document.add_heading(TITLE)
    for text in [*body[:2], quotation, *body[2:]]:
        document.add_paragraph(text).paragraph_format.widow_control = False
    document.save(tmp_path / "a.docx")
    texts = [*body[:2], quotation, *body[2:]]
    (tmp_path / "a.txt").write_text("\n\n".join([TITLE, *texts]))
    (tmp_path / "a.md").write_text("\n\n".join([f"# {TITLE}", *texts]))
    (tmp_path / "a.html").write_text(
        f"<h1>{TITLE}</h1>" + "".join(f"<p>{html.escape(t)}</p>" for t in texts)
    )
    made = [
        convert(tmp_path / "a.docx", target)
        for target in ("docx:MS Word 2007 XML", "pdf", "odt", "rtf", "epub")
    ]
    assert len(pypdfium2.PdfDocument(made[1])) > 1

    expected = general.analyze([TITLE, *texts])
    for path in [*made, *(tmp_path / f"a.{ending}" for ending in ("txt", "md", "html"))]:
        analysis = general.analyze(scd_ray.read(path))
        assert analysis.paragraphs == expected.paragraphs, path
        assert analysis.solution() == expected.solution(), path


def test_an_encrypted_pdf(convert, tmp_path):
    (tmp_path / "a.txt").write_text(TWO[0])
    options = '{"EncryptFile":{"type":"boolean","value":"true"},'
    options += '"DocumentOpenPassword":{"type":"string","value":"x"}}'
    with pytest.raises(DocumentError, match="encrypted"):
        scd_ray.read(convert(tmp_path / "a.txt", f"pdf:writer_pdf_Export:{options}"))


def blank_pdf():
    pdf = pypdfium2.PdfDocument.new()
    pdf.new_page(600, 800)
    return saved(pdf)


def swelling_pdf():
    packer = zlib.compressobj(1)
    stream = b"".join(packer.compress(b" " * 2**24) for _ in range(80)) + packer.flush()
    return (
        b"%%PDF-1.4\n1 0 obj<</Type/Catalog/Pages 2 0 R>>endobj\n2 0 obj<</Type/Pages/Kids[3 0 "
        b"R]/Count 1>>endobj\n"
        b"3 0 obj<</Type/Page/Parent 2 0 R/MediaBox[0 0 600 800]/Contents 4 0 R>>endobj\n"
        b"4 0 obj<</Filter/FlateDecode/Length %d>>stream\n%b\nendstream endobj\ntrailer<</Root 1 "
        b"0 R>>\n%%%%EOF"
    ) % (len(stream), stream)


def swelling_word():
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("word/document.xml", " " * 60_000_000)
    return file.getvalue()


@pytest.mark.parametrize(
    ("name", "make", "cause"),
    [
        ("scan.pdf", blank_pdf, "OCR"),
        ("cut.pdf", lambda: blank_pdf()[:-200], "cut off"),
        pytest.param("swelling.pdf", swelling_pdf, "too large", marks=pytest.mark.slow),
        ("cut.docx", lambda: saved(docx.Document())[:-200], "cut off"),
        ("empty.docx", lambda: saved(docx.Document()), "no text"),
        ("locked.docx", lambda: b"\xd0\xcf\x11\xe0" + bytes(500), "encrypted"),
        ("swelling.docx", swelling_word, "too large"),
        ("old.doc", lambda: b"\xd0\xcf\x11\xe0", "save it as .docx"),
        ("code.md", lambda: b"```\nprint(1)\n```", "only code"),
        ("renamed.txt", blank_pdf, "PDF"),
    ],
)
def test_a_bad_file_names_its_cause(name, make, cause):
    with pytest.raises(DocumentError, match=cause):
        parse(name, make())


@given(
    st.sampled_from(
        ["a.txt", "problem-1.txt", "a.md", "a.html", "a.docx", "a.odt", "a.rtf", "a.epub"]
    ),
    st.binary(max_size=60) | st.text("<>p/ \n\r#`-", max_size=30).map(str.encode),
)
def test_any_bytes_are_read_or_refused(name, data):
    try:
        paragraphs = parse(name, data).paragraphs
    except DocumentError:
        return
    assert all(text.strip() for text in paragraphs)


def fill(texts, width=72, **options):
    return [textwrap.fill(text, width, **options) for text in texts]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.txt", f"{TITLE}\n\n" + "\n".join(fill(TWO, initial_indent="\t"))),
        (
            "a.txt",
            "\n".join([f"  {TITLE}", *fill(TWO, initial_indent=" " * 6, subsequent_indent="  ")]),
        ),
        ("a.txt", "\n\n".join([TITLE, *fill(TWO[:3]), *TWO[3:]])),
        ("a.txt", "\n\n".join([TITLE, *fill(TWO)]).replace("\n", "\n\n")),
        ("a.txt", "\n\n".join([TITLE, *fill(TWO, 140)])),
        ("a.txt", "\u2029".join([TITLE, *TWO])),
        ("a.html", f"<!doctype html><title>T</title><main><h1>{TITLE}</h1>" + "<br>".join(TWO)),
        ("a.html", f"<html><body><p>{TITLE}</p></body></html><p>" + "<p>".join(TWO)),
        ("a.md", f"+++\ntitle = 'x'\n+++\n# {TITLE} <script>\n" + "\n".join(TWO)),
        ("a.md", "\n\n\t".join([TITLE, *TWO])),
    ],
    ids=lambda value: value[-4:],
)
def test_other_ways_to_lay_out_paragraphs(name, text):
    assert [p.strip() for p in parse(name, text.encode()).paragraphs] == [TITLE, *TWO]


def test_a_list_in_wrapped_text_and_the_units_of_2020():
    items = [f"Item {number}" for number in range(25)]
    assert (
        parse("a.txt", "\n\n".join([*fill(TWO), "\n".join(items)]).encode()).paragraphs
        == TWO + items
    )
    assert parse("dataset-wide/problem-1.txt", b"a\nb\n\nc").paragraphs == ["a\nb", "c"]


@pytest.mark.parametrize(("font", "size"), [("Liberation Serif", 9), ("Courier New", 11)])
def test_a_passage_pasted_in_another_font_is_read(convert, tmp_path, font, size):
    document = docx.Document()
    document.sections[0].header.paragraphs[0].text = "Draft"
    for number, text in enumerate(TWO):
        run = document.add_paragraph().add_run(text)
        if number > 2:
            run.font.name, run.font.size = font, Pt(size)
    document.save(tmp_path / "a.docx")
    assert scd_ray.read(convert(tmp_path / "a.docx", "pdf")).paragraphs == TWO


def test_pdfs_that_share_a_reader_do_not_disturb_one_another(convert, tmp_path, monkeypatch):
    sound = []
    for name, paragraphs in (("one", ONE), ("two", TWO)):
        (tmp_path / f"{name}.html").write_text("".join(f"<p>{html.escape(p)}" for p in paragraphs))
        sound.append(convert(tmp_path / f"{name}.html", "pdf").read_bytes())
    expected = [parse("a.pdf", data) for data in sound]
    assert expected[0] != expected[1]
    with pytest.raises(DocumentError, match="too large"):
        parse("a.pdf", swelling_pdf())
    with monkeypatch.context() as patch:
        patch.setattr(pdf_process, "_SECONDS", 0)
        with pytest.raises(StorageError, match="took over"):
            parse("a.pdf", sound[0])
    with ThreadPoolExecutor(8) as threads:
        assert list(threads.map(parse, ["a.pdf"] * 20, sound * 10)) == expected * 10


def test_pages_that_several_readers_share_come_back_in_order(convert, tmp_path, monkeypatch):
    paragraphs = [f"{text} It is copy {copy}." for copy in range(12) for text in ONE]
    (tmp_path / "long.html").write_text("".join(f"<p>{text}</p>" for text in paragraphs))
    data = convert(tmp_path / "long.html", "pdf").read_bytes()
    alone = pdf_process.pages_of(data)
    monkeypatch.setattr(pdf_process, "_BYTES_A_READER", 1)
    monkeypatch.setenv("OMP_NUM_THREADS", "3")
    assert len(alone) > 4
    assert pdf_process.pages_of(data) == alone
