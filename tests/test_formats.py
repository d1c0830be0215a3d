"""Word, OpenDocument, RTF, EPUB, PDF and web pages, with what files hold beside their prose."""

import html
import io
import textwrap
import zipfile

import docx
import pypdfium2
import pytest
from docx.oxml import parse_xml
from docx.shared import Inches, RGBColor
from support import ONE, TWO, saved, zipped

import scd_ray
from scd_ray.documents.formats import parse
from scd_ray.errors import DocumentError

NAMES = 'xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main"'
PAGE = "".join(f"<p>{html.escape(text)}</p>" for text in ONE)


def word_parts(body=""):
    document = docx.Document()
    for text in ONE:
        document.add_paragraph(text)
    with zipfile.ZipFile(io.BytesIO(saved(document))) as archive:
        parts = {name: archive.read(name) for name in archive.namelist()}
    parts["word/document.xml"] = parts["word/document.xml"].replace(
        b"<w:sectPr", f"{body}<w:sectPr".encode()
    )
    return parts


def linked(parts, target, kind="image"):
    link = f'<Relationship Id="x" Type="a/{kind}" Target="{target}"/></Relationships>'
    name = "word/_rels/document.xml.rels"
    return parts | {name: parts[name].replace(b"</Relationships>", link.encode())}


def test_strict_word_and_broken_links_are_not_damage():
    usual, strict = (
        b"schemas.openxmlformats.org/wordprocessingml/2006",
        b"purl.oclc.org/ooxml/wordprocessingml",
    )
    for parts in (
        {name: data.replace(usual, strict) for name, data in word_parts().items()},
        linked(word_parts(), "../NULL"),
        linked(word_parts(), "#_top", "hyperlink"),
    ):
        assert parse("a.docx", zipped(parts)).paragraphs == ONE


@pytest.mark.parametrize(
    ("body", "added"),
    [
        (
            "<w:p><w:pPr><w:rPr><w:del/></w:rPr></w:pPr><w:r><w:t>Joi</w:t></w:r></w:p>"
            "<w:p><w:r><w:t>ned</w:t></w:r></w:p>",
            ["Joined"],
        ),
        (
            '<w:p><w:r><w:t>Two</w:t><w:br w:type="page"/><w:t>words</w:t></w:r></w:p>',
            ["Two words"],
        ),
        (
            "<w:sdt><w:sdtPr><w:showingPlcHdr/></w:sdtPr><w:sdtContent><w:p><w:r>"
            "<w:t>Click here to enter text.</w:t></w:r></w:p></w:sdtContent></w:sdt>",
            [],
        ),
    ],
    ids=["deleted mark", "page break", "placeholder"],
)
def test_word_is_read_as_it_is_shown(body, added):
    assert parse("a.docx", zipped(word_parts(body))).paragraphs == ONE + added


def test_an_embedded_part_is_read_or_named():
    parts = word_parts('<w:altChunk r:id="x"/>')
    page = linked(parts, "chunk.html") | {"word/chunk.html": "<p>Embedded</p>"}
    assert parse("a.docx", zipped(page)).paragraphs == [*ONE, "Embedded"]
    unknown = parse("a.docx", zipped(linked(parts, "chunk.bin") | {"word/chunk.bin": "?"}))
    assert unknown.notices == ["an embedded part was not read: its format is not known"]


def test_what_a_word_processor_marks_survives_in_every_format(general, convert, tmp_path):
    document = docx.Document()
    document.core_properties.author = "Sam Example"
    document.styles.add_style("Mine", 1).base_style = document.styles["Quote"]
    document.styles["Quote"].paragraph_format.left_indent = Inches(1)
    document.styles.add_style("Set in", 1).paragraph_format.left_indent = Inches(0.5)
    document.styles.add_style("Also", 1).base_style = document.styles["Set in"]
    document.add_heading("Caf\u00e9 bees \U0001f41d")
    for number, text in enumerate(TWO):
        paragraph = document.add_paragraph()
        for piece in ("\u201c", text, "\u201d") if number in (2, 3) else (text,):
            color = RGBColor(*[255 * (len(piece) == 1)] * 3)
            paragraph.add_run(piece).font.color.rgb = color
    document.add_paragraph(ONE[0], "Mine")
    document.add_paragraph(ONE[1], "Also")
    document.add_comment(document.paragraphs[1].runs[0], "A teacher's comment")
    formula = '<m:oMath xmlns:m="http://schemas.openxmlformats.org/officeDocument/2006/math">'
    document.add_paragraph()._p.append(parse_xml(f"{formula}<m:r><m:t>x</m:t></m:r></m:oMath>"))
    document.save(source := tmp_path / "a.docx")

    for path in (source, *(convert(source, target) for target in ("odt", "rtf"))):
        read = scd_ray.read(path)
        analysis = general.analyze(read)
        assert analysis.paragraphs == ["Caf\u00e9 bees \U0001f41d", *TWO, *ONE[:2]], path
        assert analysis.paragraph_roles == ["heading", *["prose"] * 5, *["quotation"] * 2], path
        assert "4 of them quotation marks" in analysis.notices[0], path
        assert [read.text[a:b] for a, b in analysis.paragraph_spans] == analysis.paragraphs
    assert scd_ray.read(source).recorded_author == "Sam Example"
    assert "4 of them" in scd_ray.read(convert(source, "pdf")).notices[0]


def test_footnotes_are_left_out_in_every_format(general, convert, tmp_path):
    note = f"<text:note-body><text:p>{TWO[2]}</text:p></text:note-body>"
    note = f"<text:note text:note-class='footnote'>{note}</text:note>"
    body = "".join(f"<text:p>{html.escape(text)}{note * (text is ONE[1])}</text:p>" for text in ONE)
    spaces = " ".join(
        f"xmlns:{n}='urn:oasis:names:tc:opendocument:xmlns:{n}:1.0'" for n in ("office", "text")
    )
    (source := tmp_path / "a.fodt").write_text(
        f"<?xml version='1.0'?><office:document {spaces} "
        'office:mimetype="application/vnd.oasis.opendocument.text"><office:body><office:text>'
        f"{body}</office:text></office:body></office:document>"
    )
    (tmp_path / "a.md").write_text(
        "\n\n".join([f"{ONE[0]}[^1]", *ONE[1:], f"[^1]: {TWO[2]}\n\n    {TWO[3]}"])
    )
    made = [convert(source, target) for target in ("odt", "docx", "rtf", "html", "epub")]
    for path in (*made, tmp_path / "a.md"):
        analysis = general.analyze(scd_ray.read(path))
        pairs = zip(analysis.paragraphs, analysis.paragraph_roles, strict=True)
        assert [text for text, role in pairs if role == "prose"] == ONE, path


def epub(chapters, **others):
    items = "".join(
        f'<item id="{n}" href="{n}.xhtml" media-type="application/xhtml+xml"/>' for n in chapters
    )
    spine = "".join(f'<itemref idref="{name}"/>' for name in chapters)
    return zipped(
        {
            "META-INF/container.xml": '<c><rootfile full-path="text/book.opf"/></c>',
            "text/book.opf": f"<package>{items}<spine>{spine}</spine></package>",
            **{
                f"text/{n}.xhtml": f"<html><head><title/></head><body>{c}"
                for n, c in sorted(chapters.items())
            },
            **others,
        }
    )


def test_an_e_book_is_read_in_the_order_of_its_spine():
    assert parse("a.epub", epub({"z": "<h1>First</h1>", "a": PAGE})).paragraphs == ["First", *ONE]


LOCKED = {"META-INF/encryption.xml": '<e><CipherReference URI="text/a.xhtml"/></e>'}


@pytest.mark.parametrize(
    ("name", "make", "cause"),
    [
        ("a.epub", lambda: epub({"a": PAGE}, **LOCKED), "DRM"),
        ("a.epub", lambda: epub({"a": " " * 60_000_000}), "too large"),
        ("a.odt", lambda: zipped({"content.xml": " " * 60_000_000}), "too large"),
        ("a.odt", lambda: zipped({"META-INF/manifest.xml": "<encryption-data/>"}), "encrypted"),
        ("a.odt", lambda: zipped({"a": "b"})[:-9], "damaged"),
        ("a.rtf", lambda: b"{\\rtf1\\pard Cut of", "cut off"),
        ("a.md", lambda: "".join(f"{'  ' * n}- x\n" for n in range(60)).encode(), "too deeply"),
        ("a.csv", lambda: f"id,text\n1,{ONE[0]}".encode(), "a table"),
        ("a.json", lambda: b"[]", "a table"),
    ],
)
def test_a_file_that_cannot_be_read_whole_says_why(name, make, cause):
    with pytest.raises(DocumentError, match=cause):
        parse(name, make())


def test_a_deep_list_and_a_stray_byte_lose_nothing():
    nested = "".join(f"{'  ' * depth}- item\n" for depth in range(12))
    assert parse("a.md", f"{nested}\n{ONE[0]}".encode()).paragraphs[-1] == ONE[0]
    assert parse("a.txt", "It\u2019s a caf".encode() + b"\xe9.").paragraphs == [
        "It\u2019s a caf\u00e9."
    ]


@pytest.mark.parametrize(
    "layout",
    [
        "<div class='notice'><p>{0}</p></div><article>{page}</article>"
        "<div id='comments'><p>{1}</p></div>",
        "<main><div class='post-content'>{page}</div>"
        "<div class='comment-list'><p>{0}</p><p>{1}</p></div></main>",
        "<article>{page}<section class='related-posts'><p>{0}</p></section></article>",
        "<aside><article>{page}</article></aside>",
        "<div class='WordSection1'>{page}</div>",
        "<pre>{text}</pre>",
    ],
)
def test_a_web_page_gives_its_article_alone_and_whole(layout):
    text = "\n\n".join(textwrap.fill(html.escape(p), 70, break_on_hyphens=False) for p in ONE)
    body = layout.format(*TWO[2:4], page=PAGE, text=text)
    assert parse("a.html", f"<html><body>{body}</body></html>".encode()).paragraphs == ONE


def pdf(on_line="", on_page="", turn="", rotate=0):
    """Set the text on two pages, with other drawing after each line and after each page."""
    lines = [
        line for text in TWO for line in [*textwrap.wrap(text, 75, break_on_hyphens=False), ""]
    ]
    objects = ["<</Type/Catalog/Pages 2 0 R>>", "<</Type/Pages/Kids[3 0 R 5 0 R]/Count 2>>"]
    for number, own in enumerate((lines[:12], lines[12:]), start=1):
        drawing = turn
        for row, line in enumerate(own):
            y, escaped = 700 - 14 * row, line.replace("(", "\\(").replace(")", "\\)")
            if line:
                drawing += f"BT /F 11 Tf 90 {y} Td ({escaped}) Tj ET "
                drawing += on_line.format(y=y, line=escaped, count=12 * number + row)
        drawing += on_page.format(page=number)
        font = "/Type/Font/Subtype/Type1/BaseFont/Times-Roman/Encoding/WinAnsiEncoding"
        objects += [
            f"<</Type/Page/Parent 2 0 R/MediaBox[0 0 800 800]/Rotate {rotate}"
            f"/Resources<</Font<</F<<{font}>>>>>>/Contents {2 * number + 2} 0 R>>",
            f"<</Length {len(drawing)}>>stream\n{drawing}\nendstream",
        ]
    body = "".join(f"{n} 0 obj{content}\nendobj\n" for n, content in enumerate(objects, start=1))
    return saved(
        pypdfium2.PdfDocument(f"%PDF-1.4\n{body}trailer<</Root 1 0 R>>\n%%EOF".encode("cp1252"))
    )


@pytest.mark.parametrize(
    "make",
    [
        pdf,
        lambda: pdf() + b"<html>A server's footer</html>" * 200,
        lambda: pdf(turn="0 1 -1 0 800 0 cm ", rotate=90),
        lambda: pdf(turn="-1 0 0 -1 800 800 cm ", rotate=180),
        lambda: pdf(turn="0 -1 1 0 0 800 cm "),
        lambda: pdf(rotate=270),
        lambda: pdf(on_line="BT /F 9 Tf 60 {y} Td ({count}) Tj ET "),
        lambda: pdf(on_line="BT /F 9 Tf 520 {y} Td ({count}) Tj ET "),
        lambda: pdf(on_line="BT /F 11 Tf 90.4 {y} Td ({line}) Tj ET "),
        lambda: pdf(on_page="BT /F 11 Tf 300 200 Td ({page}) Tj ET "),
        lambda: pdf(on_page="BT /F 11 Tf 700 600 Td (- {page} -) Tj ET "),
        lambda: pdf(on_page="BT /F 60 Tf .7 .7 -.7 .7 200 400 Tm (DRAFT COPY) Tj ET "),
        lambda: pdf(on_page="0.85 g BT /F 60 Tf 150 610 Td (DRAFT) Tj ET "),
    ],
    ids="plain trailing turned upturned sideways viewed left-numbers right-numbers overprinted "
    "high-page-number side-page-number slanted-watermark pale-watermark".split(),
)
def test_a_pdfs_geometry_and_furniture_change_nothing(make):
    assert parse("a.pdf", make()).paragraphs == TWO


def read_odt(body, styles="", header_styles=""):
    """Read an OpenDocument file whose body follows a paragraph of ordinary prose."""
    prefixes = {"office": "office", "text": "text", "style": "style", "fo": "xsl-fo-compatible"}
    namespaces = " ".join(
        f'xmlns:{prefix}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"'
        for prefix, name in prefixes.items()
    )
    parts = {
        "mimetype": "application/vnd.oasis.opendocument.text",
        "META-INF/manifest.xml": "<manifest/>",
        "content.xml": f"<office:document-content {namespaces}>"
        f"<office:automatic-styles>{styles}</office:automatic-styles>"
        f"<office:body><office:text><text:p>{ONE[0]}</text:p>{body}</office:text></office:body>"
        "</office:document-content>",
        "styles.xml": f"<office:document-styles {namespaces}>"
        f"<office:automatic-styles>{header_styles}</office:automatic-styles>"
        "</office:document-styles>",
    }
    return parse("a.odt", zipped(parts))


def odt_style(name, properties="", family="paragraph"):
    return f'<style:style style:name="{name}" style:family="{family}">{properties}</style:style>'


STYLED = '<text:p text:style-name="P1">Mine.</text:p>'


@pytest.mark.parametrize(("margin", "marked"), [("1cm", {1: "quotation"}), ("-1cm", {})])
def test_an_odt_paragraph_that_reaches_into_the_margin_is_no_quotation(margin, marked):
    style = odt_style("P1", f'<style:paragraph-properties fo:margin-left="{margin}"/>')
    assert read_odt(STYLED, style).marked == marked


WHITE = '<style:text-properties fo:color="#ffffff"/>'


def test_the_style_of_an_odt_page_header_does_not_replace_one_of_the_same_name():
    document = read_odt(STYLED, odt_style("P1"), header_styles=odt_style("P1", WHITE))
    assert document.paragraphs == [ONE[0], "Mine."]


def test_a_line_end_in_the_xml_of_an_odt_file_is_a_space():
    document = read_odt(f"<text:p>{ONE[1]}\n<text:span>{ONE[2]}</text:span>\nEnd.</text:p>")
    assert document.paragraphs[1:] == [f"{ONE[1]} {ONE[2]} End."]


def test_invisible_text_within_invisible_text_hides_all_of_it():
    span = '<text:span text:style-name="T1">two</text:span>'
    styles = odt_style("P1", WHITE) + odt_style("T1", WHITE, family="text")
    document = read_odt(f'<text:p text:style-name="P1">One {span} three</text:p>', styles)
    assert document.paragraphs == [ONE[0]]


def test_an_rtf_control_may_run_into_the_next_word():
    assert parse("a.rtf", rb"{\rtf1\pard One \fs24two}").paragraphs == ["One two"]


def test_unescaped_bytes_in_rtf_are_read_as_windows_saves_them():
    assert parse("a.rtf", b"{\\rtf1\\pard It\x92s}").paragraphs == ["It\u2019s"]


def test_prose_between_two_rules_is_no_front_matter():
    text = f"---\nNote: a draft.\n\n{ONE[0]}\n\n---\n\n{ONE[1]}\n"
    assert parse("a.md", text.encode()).paragraphs == ["Note: a draft.", ONE[0], ONE[1]]


@pytest.mark.parametrize(
    "matter",
    [
        "---\ntags:\n  - one\n\n# drafted\n\nDate of issue: never\nauthor(s): Jo\n---\n",
        '+++\ntitle  = "Bees"\nabout = """\nOne.\n\nTwo.\n"""\n+++\n',
    ],
)
def test_front_matter_is_not_read(matter):
    assert parse("a.md", (matter + ONE[0]).encode()).paragraphs == [ONE[0]]


def test_escaped_brackets_are_no_formula_and_a_break_in_capitals_parts_words():
    document = parse("a.md", rb"\[1\] Smith<BR>Jones \[online\]")
    assert (document.paragraphs, document.marked) == (["[1] Smith Jones [online]"], {})
