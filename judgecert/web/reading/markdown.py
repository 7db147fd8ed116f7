"""Markdown as HTML that shows all of its source: HTML stays text, and a link or an image shows its address."""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from html import escape
from typing import TYPE_CHECKING

from judgecert.web.reading.characters import visible

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.token import Token

MAY_BE_MARKDOWN = re.compile(r"[*`|]|~~|\]\(|^ {0,3}(?:[-+>#=]|\d+[.)] )", re.MULTILINE)
SYNTAX = re.compile(r"""[\s*_`#<>|:+~=.()\[\]!"'\\-]+""")
MOST_TOKENS = 20_000  # A wide header over many short rows makes far more cells than it has characters.
Piece = tuple[str, str]  # Some HTML, and the source's text that it shows.


@cache
def _parser() -> "MarkdownIt":
    from markdown_it import MarkdownIt  # Here, so that commands start without it.

    parser = MarkdownIt("commonmark", {"html": False, "maxNesting": 12}).enable(["table", "strikethrough"])
    # Each of these would drop or rewrite something: definitions, entities, indentation and backslashes.
    parser.disable(["reference", "autolink", "entity", "newline", "code", "text_join"])
    parser.normalizeLink = str  # type: ignore[method-assign, assignment]
    return parser


def as_html(source: str, write: Callable[[str], str]) -> str | None:
    """Render Markdown, passing its text through `write`. Returns None if it has none, or if any would be lost."""
    if not MAY_BE_MARKDOWN.search(source):
        return None
    tokens = _parser().parse(source)
    if len(tokens) > MOST_TOKENS:
        return None
    pieces = [piece for token in tokens for piece in _block(token, write)]
    # The parser drops a row's surplus cells, and whatever is nested too deeply.
    if SYNTAX.sub("", "".join(text for _, text in pieces)) != SYNTAX.sub("", source):
        return None
    return "".join(html for html, _ in pieces)


def _block(token: "Token", write: Callable[[str], str]) -> Iterator[Piece]:
    match token.type:
        case "inline":
            yield from _inline(token.children or [], write)
        case "fence":
            language = f'<span class="language">{visible(token.info)}</span>' if token.info else ""
            yield f"<pre>{language}<code>{write(token.content)}</code></pre>", token.info + token.content
        case "list_item_open" if token.info:  # A browser would number the items afresh.
            yield f'<li value="{int(token.info)}">', token.info
        case "heading_open":  # Not a heading of the page's own.
            yield '<p class="heading">', ""
        case "heading_close":
            yield "</p>", ""
        case "th_open" | "td_open":
            yield f'<{token.tag} class="{str(token.attrs.get("style", "")).removeprefix("text-align:")}">', ""
        case _:
            yield _tag(token), ""


def _inline(tokens: Sequence["Token"], write: Callable[[str], str]) -> Iterator[Piece]:
    links, as_written = [], []
    for at, token in enumerate(tokens):
        match token.type:
            case "text":
                yield write(token.content), token.content
            case "text_special" | "hardbreak":
                yield visible(token.markup or "\\\n"), token.markup
            case "code_inline":
                yield f"<code>{write(token.content)}</code>", token.content
            case "image":
                yield f'<span class="aside">Image:</span> {write(token.content)}', token.content
                yield _address(token, "src", write)
            case "link_open":
                links.append(token)
            case "link_close":
                yield _address(links.pop(), "href", write)
            case "em_open" | "strong_open":
                # Neither `2*3*4` nor `__init__` is emphasis.
                after_word = at > 0 and re.search(r"[0-9A-Za-z)]\Z", tokens[at - 1].content[-1:])
                as_written.append(bool(after_word) or token.markup.startswith("_"))
                yield token.markup if as_written[-1] else _tag(token), ""
            case "em_close" | "strong_close":
                yield token.markup if as_written.pop() else _tag(token), ""
            case _:
                yield _tag(token), ""


def _address(token: "Token", attribute: str, write: Callable[[str], str]) -> Piece:
    address, title = str(token.attrs[attribute]), str(token.attrs.get("title", ""))
    shown = write(address)
    if address.lower().startswith(("http://", "https://")):
        shown = f'<a href="{escape(address.encode(errors="replace").decode())}">{shown}</a>'
    return f' <span class="address">({shown}{write(f" {title}") if title else ""})</span>', address + title


def _tag(token: "Token") -> str:
    return f"</{token.tag}>" if token.nesting < 0 else f"<{token.tag}>"
