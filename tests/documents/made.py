"""PDF and Word files, built from their specifications."""

import io
import zipfile

MAIN = "http://schemas.openxmlformats.org/wordprocessingml/2006/main"
LINKS = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"


def pdf(stream, *extra, annotations=0):
    """One page in Courier, whose characters are 6 points wide. The first `extra` objects, from 6, are annotations."""
    listed = " ".join(f"{6 + n} 0 R" for n in range(annotations))
    inserts = " ".join(f"/X{6 + n} {6 + n} 0 R" for n in range(annotations, len(extra)))
    objects = [
        f"<< /Type /Catalog /Pages 2 0 R /AcroForm << /Fields [{listed}] >> >>",
        "<< /Type /Pages /Kids [3 0 R] /Count 1 >>",
        f"<< /Type /Page /Parent 2 0 R /MediaBox [0 0 1600 800] /Contents 4 0 R /Annots [{listed}] "
        f"/Resources << /Font << /F1 5 0 R >> /XObject << {inserts} >> >> >>",
        f"<< /Length {len(stream)} >>\nstream\n{stream}\nendstream",
        "<< /Type /Font /Subtype /Type1 /BaseFont /Courier /Encoding /WinAnsiEncoding >>",
        *extra,
    ]
    body = "".join(f"{number} 0 obj\n{each}\nendobj\n" for number, each in enumerate(objects, 1))
    return f"%PDF-1.4\n{body}trailer\n<< /Root 1 0 R >>\n%%EOF\n".encode("cp1252")


def printed(*pages):
    """Letter pages in Courier. Each is a list of (x, y, text), or (x, y, text, size), in the order of drawing."""
    kids = " ".join(f"{4 + 2 * number} 0 R" for number in range(len(pages)))
    objects = [
        "<< /Type /Catalog /Pages 2 0 R >>",
        f"<< /Type /Pages /Kids [{kids}] /Count {len(pages)} /MediaBox [0 0 612 792] >>",
        "<< /Type /Font /Subtype /Type1 /BaseFont /Courier /Encoding /WinAnsiEncoding >>",
    ]
    for page in pages:
        stream = ""
        for x, y, text, *size in page:
            stream += f"BT /F1 {size[0] if size else 10} Tf {x} {y} Td <{text.encode('cp1252').hex()}> Tj ET "
        resources = "<< /Font << /F1 3 0 R >> >>"
        objects.append(f"<< /Type /Page /Parent 2 0 R /Contents {len(objects) + 2} 0 R /Resources {resources} >>")
        objects.append(f"<< /Length {len(stream)} >>\nstream\n{stream}\nendstream")
    body = "".join(f"{number} 0 obj\n{each}\nendobj\n" for number, each in enumerate(objects, 1))
    return f"%PDF-1.4\n{body}trailer\n<< /Root 1 0 R >>\n%%EOF\n".encode()


def typed(*lines):
    """Lines from x = 0, with baselines at 780, 760 and so on."""
    escaped = (line.replace("(", r"\(").replace(")", r"\)") for line in lines)
    return "BT /F1 10 Tf 20 TL 0 800 Td " + " ".join(f"({line}) '" for line in escaped) + " ET "


def docx(body, *, main="word/document.xml", **parts):
    """A package of this body and these parts, such as `numbering`."""

    def links(targets):
        rows = "".join(f'<Relationship Type="{LINKS}/{kind}" Target="{name}"/>' for kind, name in targets.items())
        return f"<Relationships>{rows}</Relationships>"

    out = io.BytesIO()
    with zipfile.ZipFile(out, "w", zipfile.ZIP_DEFLATED) as package:
        package.writestr("_rels/.rels", links({"officeDocument": main}))
        package.writestr(main.replace("/", "/_rels/") + ".rels", links({kind: f"{kind}.xml" for kind in parts}))
        package.writestr(main, f'<w:document xmlns:w="{MAIN}"><w:body>{body}</w:body></w:document>')
        for kind, content in parts.items():
            package.writestr(f"word/{kind}.xml", f'<w:{kind} xmlns:w="{MAIN}">{content}</w:{kind}>')
    return out.getvalue()


def run(text, properties=""):
    return f'<w:r><w:rPr>{properties}</w:rPr><w:t xml:space="preserve">{text}</w:t></w:r>'


def paragraph(*content, properties=""):
    runs = "".join(each if each.startswith("<") else run(each) for each in content)
    return f"<w:p><w:pPr>{properties}</w:pPr>{runs}</w:p>"
