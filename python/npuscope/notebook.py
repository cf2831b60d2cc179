"""How results look in a notebook. All text comes from users' files, so all of it is escaped."""

from html import escape

from npuscope import _core
from npuscope.table import Column, Table

STYLE_OF_TONE = {
    "plain": "",
    "heading": "font-weight:bold;margin-top:0.8em",
    "quiet": "opacity:0.65",
    "good": "color:#2e8540",
    "warning": "color:#b7791f",
    "bad": "color:#d1242f;font-weight:bold",
}


def cell_html(cell: object) -> str:
    if isinstance(cell, str):
        return f'<td style="text-align:left">{escape(cell)}</td>'
    if isinstance(cell, float):
        return f"<td>{cell:,.3f}</td>" if 1 <= abs(cell) < 1e16 else f"<td>{cell:.4g}</td>"
    return f"<td>{'' if cell is None else cell}</td>"


def heading_html(column: Column) -> str:
    meaning = f"{column.meaning} ({column.unit})" if column.unit else column.meaning
    return f'<th title="{escape(meaning)}">{escape(column.name)}</th>'


def table_html(table: Table, rows: int, caption: str = "") -> str:
    head = "".join(map(heading_html, table.schema))
    body = "".join(f"<tr>{''.join(map(cell_html, row.values()))}</tr>" for row in table[:rows])
    title = f'<caption style="text-align:left">{escape(caption)}</caption>' if caption else ""
    return f"<table>{title}<thead><tr>{head}</tr></thead><tbody>{body}</tbody></table>"


def line_html(text: str, tone: str) -> str:
    return f'<div style="white-space:pre-wrap;{STYLE_OF_TONE[tone]}">{escape(text)}</div>'


def answer_html(answer: _core.Answer) -> str:
    blocks = [
        line_html(*block) if isinstance(block, tuple) else table_html(Table(block), block.row_count)
        for block in answer.page()
    ]
    if losses := answer.losses_text():
        blocks.append(line_html(losses, "warning"))
    return f"<div>{''.join(blocks)}</div>"
