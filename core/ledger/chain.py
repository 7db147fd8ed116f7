"""How entries are linked. Plain functions, shared by the server and by offline checks."""

from core.canonical import digest

FORMAT, VERSION = "judgecert-history", 1
GENESIS = "0" * 64


def content_digest(text: str) -> str:
    return digest("entry", text)


def link(previous_hash: str, content: str) -> str:
    """An entry's hash. It needs only the content's digest, so a filtered export can leave the text out."""
    return digest("link", previous_hash + content)
