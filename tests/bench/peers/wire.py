"""Prepared statements straight through libpq, so that little of the time is Python's."""

import uuid
from typing import Any

import psycopg
from psycopg import pq
from psycopg.adapt import Transformer

from .peer import Columns, Statement, numbered, timed

INT4, INT8, VARCHAR = 23, 20, 1043
TYPES = dict.fromkeys(["x0", "y0", "x1", "y1", "cell"], INT4)
TYPES |= dict.fromkeys(["object", "floor", "place"], VARCHAR)


def uri(port: int, user: str, password: str) -> str:
    plain = "sslmode=disable&gssencmode=disable"
    return f"postgresql://{user}:{password}@127.0.0.1:{port}/postgres?{plain}"


def prepare(db: psycopg.Connection, sql: str) -> Statement:
    name, (text, names) = uuid.uuid4().hex.encode(), numbered(sql)
    made = db.pgconn.prepare(name, text.encode(), [TYPES.get(n, INT8) for n in names])
    assert made.status == pq.ExecStatus.COMMAND_OK, f"{made.error_message!r} in {text}"

    def ask(parameters: dict[str, Any]) -> tuple[float, Columns]:
        values = [str(parameters[n]).encode() for n in names]
        seconds, result = timed(db.pgconn.exec_prepared, name, values, None, pq.Format.BINARY)
        assert result.status == pq.ExecStatus.TUPLES_OK, f"{result.error_message!r} in {text}"
        reader = Transformer(db)
        reader.set_pgresult(result, format=pq.Format.BINARY)
        rows: list[tuple] = reader.load_rows(0, result.ntuples, tuple)
        columns = range(result.nfields)
        return seconds, {result.fname(i).decode(): [row[i] for row in rows] for i in columns}

    return ask
