"""Writes the files that users bring."""

import json
import zipfile
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any
from xml.sax.saxutils import escape


def write(folder: Path, files: Mapping[str, str | bytes]) -> None:
    for path, content in files.items():
        (folder / path).parent.mkdir(exist_ok=True)
        (folder / path).write_bytes(content.encode() if isinstance(content, str) else content)


def lines(*objects: Any) -> str:
    return "".join(json.dumps(item) + "\n" for item in objects)


def square(x: float, y: float = 0, size: float = 10) -> dict:
    ring = [[x, y], [x + size, y], [x + size, y + size], [x, y + size], [x, y]]
    return {"type": "Polygon", "coordinates": [ring]}


def feature(geometry: dict | None, own_id: Any = None, /, **properties: Any) -> dict:
    return {"type": "Feature", "id": own_id, "properties": properties, "geometry": geometry}


def collection(*features: dict, crs: str | None = None) -> str:
    member = {"crs": {"type": "name", "properties": {"name": crs}}} if crs else {}
    return json.dumps({"type": "FeatureCollection", **member, "features": features}, indent=1)


def drawing(
    outlines: Iterable[tuple[str, Sequence]],
    texts: Iterable[tuple[str, float, float, str]] = (),
    unit: int = 6,
    version: str = "AC1015",
) -> str:
    """DXF with closed polylines (layer, vertices) and texts (layer, x, y, text). `unit` is the code
    of $INSUNITS: 1 for inches, 4 for millimetres, 6 for metres."""
    codes: list[Any] = [0, "SECTION", 2, "HEADER", 9, "$DWGCODEPAGE", 3, "ANSI_1252"]
    codes += [9, "$ACADVER", 1, version]
    codes += [9, "$INSUNITS", 70, unit, 0, "ENDSEC", 0, "SECTION", 2, "ENTITIES"]
    for layer, vertices in outlines:
        codes += [0, "LWPOLYLINE", 8, layer, 90, len(vertices), 70, 1]
        codes += [code for x, y in vertices for code in (10, x, 20, y)]
    for layer, x, y, text in texts:
        codes += [0, "TEXT", 8, layer, 10, x, 20, y, 40, 1, 1, text]
    return "".join(f"{code}\r\n" for code in [*codes, 0, "ENDSEC", 0, "EOF"])


class Days(float):
    """A spreadsheet's count of days, in a cell that shows it as a date and time."""


def workbook(path: Path, **sheets: Iterable[Sequence]) -> None:
    def cell(column: int, row: int, value: Any) -> str:
        place = f'r="{chr(ord("A") + column)}{row}"'
        if isinstance(value, str):
            return f'<c {place} t="inlineStr"><is><t>{escape(value)}</t></is></c>'
        return f'<c {place} s="{int(isinstance(value, Days))}"><v>{value}</v></c>'

    numbered = list(enumerate(sheets, 1))
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as book:
        book.writestr(
            "[Content_Types].xml",
            '<Types><Override ContentType="application/vnd.openxmlformats-officedocument.'
            'spreadsheetml.worksheet+xml"/></Types>',
        )
        listed = "".join(f'<sheet name="{name}" r:id="r{n}"/>' for n, name in numbered)
        book.writestr("xl/workbook.xml", f"<workbook><sheets>{listed}</sheets></workbook>")
        links = "".join(
            f'<Relationship Id="r{n}" Type="/worksheet" Target="worksheets/{n}.xml"/>'
            for n, _ in numbered
        )
        book.writestr("xl/_rels/workbook.xml.rels", f"<Relationships>{links}</Relationships>")
        formats = (
            '<numFmts><numFmt numFmtId="164" formatCode="0.0&quot; days&quot;"/>'
            '<numFmt numFmtId="165" formatCode="d/m/yy h:mm"/></numFmts>'
            '<cellXfs><xf numFmtId="164"/><xf numFmtId="165"/></cellXfs>'
        )
        book.writestr("xl/styles.xml", f"<styleSheet>{formats}</styleSheet>")
        for n, name in numbered:
            rows = "".join(
                f'<row r="{r}">{"".join(cell(c, r, value) for c, value in enumerate(row))}</row>'
                for r, row in enumerate(sheets[name], 1)
            )
            book.writestr(
                f"xl/worksheets/{n}.xml", f"<worksheet><sheetData>{rows}</sheetData></worksheet>"
            )
