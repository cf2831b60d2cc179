"""Compares databases of the vendor's schema, whose ids differ from run to run."""

import sqlite3
from contextlib import closing

import pytest

TEXT_COLUMNS = {"name", "taskType", "opType", "opName", "groupName", "algType", "attrInfo", "opState"}
TEXT_COLUMNS |= {"hf32Eligible", "gridDim", "blockDim", "message", "domainId", "args"}
TEXT_COLUMNS |= {side + part for side in ("input", "output") for part in ("Formats", "DataTypes", "Shapes")}


def select(path, sql):
    with closing(sqlite3.connect(f"file:{path}?immutable=1", uri=True)) as database:
        database.row_factory = sqlite3.Row
        return [dict(row) for row in database.execute(sql)]


def schema(path):
    return {row["name"]: row["sql"].replace('"', "") for row in select(path, "SELECT * FROM sqlite_master")}


def resolved(path):
    """Each table's rows, sorted, with text, task keys, calls and operators in place of their ids."""
    names = [row["name"] for row in select(path, "SELECT name FROM sqlite_master WHERE type = 'table'")]
    tables = {name: select(path, f"SELECT * FROM {name}") for name in names}
    strings = {row["id"]: row["value"] for row in tables.pop("STRING_IDS")}
    key = ("deviceId", "streamId", "taskId", "contextId")
    calls = sorted(
        tables.get("CANN_API", []), key=lambda row: (row["globalTid"], row["startNs"], -row["type"])
    )
    meanings = {
        "globalTaskId": {row["globalTaskId"]: str([row[k] for k in key]) for row in tables.get("TASK", [])},
        "connectionId": {row["connectionId"]: f"call {number:09}" for number, row in enumerate(calls)},
        "opId": {row["opId"]: strings[row["opName"]] for row in tables.get("COMMUNICATION_OP", [])},
    }
    # The vendor repeats a change that both of the driver's logs have.
    tables["AICORE_FREQ"] = list({tuple(row.values()): row for row in tables.get("AICORE_FREQ", [])}.values())
    for name, rows in tables.items():
        has_text_ids = not name.startswith(("ENUM_", "META_", "NPU_INFO"))
        for row in rows:
            row.update(
                {column: ids.get(row[column], "") for column, ids in meanings.items() if column in row}
            )
            row.update({column: strings[row[column]] for column in TEXT_COLUMNS & row.keys() if has_text_ids})
            # The corpus's was replaced, for privacy.
            row.pop("hostUid", None)
            if name == "OVERLAP_ANALYSIS":
                del row["id"]
        rows.sort(
            key=lambda row: [[v for v in row.values() if (type(v) is str) == text] for text in (True, False)]
        )
    return tables


def assert_same_table(name, ours, theirs, noise_ns=2):
    assert len(ours) == len(theirs), name
    for mine, expected in zip(ours, theirs, strict=True):
        if mine == expected:
            continue
        assert mine.keys() == expected.keys(), name
        for column, value in expected.items():
            if column.endswith("Ns"):
                assert abs(mine[column] - value) <= noise_ns, (name, mine, expected)
            elif column in ("value", "bandwidth"):
                assert mine[column] == pytest.approx(value, rel=2e-3), (name, mine, expected)
            else:
                assert mine[column] == value, (name, mine, expected)
