"""Reading Markdown tables back."""

from itertools import pairwise

from markdown_it import MarkdownIt


def markdown_rows(text):
    """The rows of the text's one table, by its headings."""
    rows = []
    for before, token in pairwise(MarkdownIt("commonmark").enable("table").parse(text)):
        if token.type == "tr_open":
            rows.append([])
        elif before.type in ("th_open", "td_open"):
            rows[-1].append("".join(child.content for child in token.children))
    return [dict(zip(rows[0], row, strict=True)) for row in rows[1:]]
