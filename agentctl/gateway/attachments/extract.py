"""A PDF or an Office file on stdin, to a JSON list of its texts on stdout.

It runs as a process of its own, which can be timed out. A PDF's page that is only a scan has `null`.
"""

import io
import json
import posixpath
import resource
import sys
from collections.abc import Iterator
from datetime import datetime, time
from xml.etree import ElementTree
from xml.etree.ElementTree import Element
from zipfile import ZipFile

MAX_MEMORY = 1024**3
MAX_UNPACKED = 256 * 2**20
_STAMP = 40
"""A scanner stamps its name or a page number on a page, in fewer characters than this."""
_SPACING = {"tab": "\t", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}
_NOT_SHOWN = ("Fallback", "pPr", "del", "moveFrom")
_WORD_PARTS = ("header", "footer", "footnotes", "endnotes", "comments")


def _pdf(file: io.BytesIO, *, scans: bool) -> Iterator[str | None]:
    from pypdf import PdfReader

    reader = PdfReader(file)
    for page in reader.pages:
        text = page.extract_text()
        stamped = len(text) < _STAMP and scans and len(page.images) > 0
        yield None if stamped or not text.strip() else text
    yield from (f"{name}: {value}" for name, value in (reader.get_form_text_fields() or {}).items() if value)


def _name(element: Element) -> str:
    return element.tag.rpartition("}")[2]


def _text(element: Element) -> str:
    """Word and PowerPoint name paragraphs, rows and cells alike. A row becomes a line with tabs."""
    name = _name(element)
    if name == "t" or name in _SPACING:
        return _SPACING.get(name) or element.text or ""
    inner = "" if name in _NOT_SHOWN else "".join(map(_text, element))
    if name == "tc":
        return " ".join(inner.split()) + "\t"
    return inner.removesuffix("\t") + "\n" if name in ("p", "tr", "tbl") else inner


def _related(archive: ZipFile, part: str) -> dict[str, tuple[str, str]]:
    """The kind and name of each part that `part` refers to, by id."""
    folder, name = posixpath.split(part)
    if (listing := posixpath.join(folder, "_rels", f"{name}.rels")) not in archive.namelist():
        return {}
    return {
        link.attrib["Id"]: (
            posixpath.basename(link.attrib["Type"]),
            posixpath.normpath(posixpath.join("/", folder, link.attrib["Target"]))[1:],
        )
        for link in ElementTree.fromstring(archive.read(listing))
    }


def _workbook(file: io.BytesIO) -> Iterator[str]:
    from openpyxl import load_workbook

    def shown(value: object) -> str:
        day = value.date() if isinstance(value, datetime) and value.time() == time() else value
        return "" if value is None else " ".join(str(day).split())

    for sheet in load_workbook(file, read_only=True, data_only=True).worksheets:
        sheet.reset_dimensions()  # some writers state them wrongly
        rows = [cells for row in sheet.iter_rows(values_only=True) if any(cells := list(map(shown, row)))]
        width = max(map(len, rows), default=0)
        lines = ("\t".join(row + [""] * (width - len(row))) for row in rows)
        yield "\n".join([f"[Sheet {sheet.title}]", *lines])


def _office(file: io.BytesIO) -> Iterator[str]:
    archive = ZipFile(file)
    if sum(member.file_size for member in archive.infolist()) > MAX_UNPACKED:
        raise ValueError("too large")

    def texts(part: str, *kinds: str) -> list[str]:
        parts = [part, *(name for kind, name in _related(archive, part).values() if kind in kinds)]
        return [_text(ElementTree.fromstring(archive.read(name))).strip("\n") for name in parts]

    main = dict(_related(archive, "").values())["officeDocument"]
    root = ElementTree.fromstring(archive.read(main))
    if _name(root) == "workbook":
        yield from _workbook(file)
    elif _name(root) == "document":
        yield from filter(None, texts(main, *_WORD_PARTS))
    else:
        related = _related(archive, main)
        ids = (id_ for slide in root.iterfind("*/{*}sldId") for key, id_ in slide.items() if key != "id")
        for number, id_ in enumerate(ids, 1):
            yield "\n".join([f"[Slide {number}]", *texts(related[id_][1], "notesSlide")])


def main() -> None:
    if sys.platform == "linux":
        resource.setrlimit(resource.RLIMIT_DATA, (MAX_MEMORY, MAX_MEMORY))
    file, kind = io.BytesIO(sys.stdin.buffer.read()), sys.argv[1]
    texts = _office(file) if kind == "office" else _pdf(file, scans=kind == "scans")
    json.dump([text and text.encode(errors="replace").decode() for text in texts], sys.stdout)


if __name__ == "__main__":
    main()
