"""scoii label --file takes the forms that files of positions have."""

import gzip

import pytest

from harness.files import Days, lines, workbook, write

CLEAN = "object,role,from\nzoé,staff,2024-03-04 10:30\nann,guest,2024-03-14\n"
LABELS = [
    ["ann", "role", "guest", "2024-03-14T00:00:00.000Z", ""],
    ["zoé", "role", "staff", "2024-03-04T10:30:00.000Z", ""],
]
FORMS: dict[str, list] = {
    "clean": [CLEAN],
    "usual names": [CLEAN.replace("object", "Badge ID").replace(",", ";")],
    "mapped names": [
        CLEAN.replace("object", "Wer").replace("from", "Ab"),
        "--map=object=Wer,from=Ab",
    ],
    "windows-1252": [gzip.compress(CLEAN.encode("cp1252")), "--encoding=windows-1252"],
    "a later row settles the date": [
        CLEAN.replace("2024-03-04", "04/03/2024").replace("2024-03-14", "14/03/2024")
    ],
    "the file's zone": [
        CLEAN.replace("10:30", "11:30").replace("14\n", "14 01:00\n"),
        "--zone=Europe/Paris",
    ],
    "a zone in a name": [
        CLEAN.replace("10:30", "11:30")
        .replace("14\n", "14 01:00\n")
        .replace("from", "from (UTC+1)")
    ],
    "no header": [
        "zoé role=staff 1709548200\nann role=guest 1710374400\n",
        "--map=object=1,label=2,from=3",
    ],
    "JSON": [
        lines(
            {"mac": "zoé", "key": "role", "value": "staff", "from": 1709548200},
            [{"role": "guest", "begin": "2024-03-14", "tag_id": "ann"}],
        )
    ],
}


def labels(site):
    return [list(row.values()) for row in site.server.table("label", site.name)]


@pytest.mark.parametrize("form", FORMS)
def test_form_gives_the_clean_labels(site, tmp_path, form):
    content, *options = FORMS[form]
    write(tmp_path, {"in": content})
    site.server.scoii("label", site.name, "--file", tmp_path / "in", *options)
    assert labels(site) == LABELS


def test_a_workbook_with_a_rounded_id(site, tmp_path):
    rows: list[list] = [
        ["Badge", "role", "From"],
        ["zoé", "staff", Days(45355.4375)],
        ["ann", "guest", Days(45365)],
    ]
    workbook(tmp_path / "b.xlsx", Staff=[*rows, ["8.67946E+14", "staff"]])
    done = site.server.scoii(
        "label", site.name, "b.xlsx", "--rejects=bad", cwd=tmp_path, check=False
    )
    assert 'b.xlsx:4: the object "8.67946E+14" was rounded' in done.stderr and done.returncode == 1
    assert (tmp_path / "bad").read_text() == "Badge,role,From\n8.67946E+14,staff,\n"
    assert labels(site) == LABELS
