import json
import re
from html.parser import HTMLParser

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from judgecert.web.reading import layout, shapes
from judgecert.web.reading.parts import TAGS, read_part, read_response

ARGUMENTS = {"order": "A-17"}
CALL = {"name": "look_up", "args": ARGUMENTS}


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.text, self.tags = "", []
        self.feed(html)

    def handle_data(self, data):
        self.text += data

    def handle_starttag(self, tag, attrs):
        self.tags.append((tag, dict(attrs)))


def html_of(value):
    return read_part(value).html


def text_of(value):
    return Page(html_of(value)).text


def headings(value):
    return [Page(one).text.strip() for one in re.findall(r'<p class="speaker">(.*?)</p>', html_of(value))]


def langchain(name, **fields):
    return {"lc": 1, "type": "constructor", "id": ["langchain", "schema", name], "kwargs": fields}


CHATS = {
    "OpenAI chat": [
        {"role": "user", "content": [{"type": "text", "text": "Where is it?"}]},
        {
            "role": "assistant",
            "content": None,
            "tool_calls": [{"type": "function", "function": {"name": "look_up", "arguments": json.dumps(ARGUMENTS)}}],
        },
    ],
    "OpenAI Responses": {
        "input": [
            {"type": "message", "role": "user", "content": [{"type": "input_text", "text": "Where is it?"}]},
            {"type": "function_call", "name": "look_up", "arguments": json.dumps(ARGUMENTS), "call_id": "c1"},
        ]
    },
    "Anthropic": {
        "messages": [
            {"role": "user", "content": "Where is it?"},
            {"role": "assistant", "content": [{"type": "tool_use", "name": "look_up", "input": ARGUMENTS}]},
        ]
    },
    "Gemini": {
        "contents": [
            {"role": "user", "parts": [{"text": "Where is it?"}]},
            {"role": "model", "parts": [{"functionCall": CALL}]},
        ]
    },
    "OpenTelemetry": [
        {"role": "user", "parts": [{"type": "text", "content": "Where is it?"}]},
        {"role": "assistant", "parts": [{"type": "tool_call", "name": "look_up", "arguments": ARGUMENTS}]},
    ],
    "LangChain": [langchain("HumanMessage", content="Where is it?"), langchain("AIMessage", tool_calls=[CALL])],
    "LangGraph": [{"type": "human", "data": {"content": "Where is it?"}}, {"type": "ai", "tool_calls": [CALL]}],
    "LlamaIndex": [
        {"role": "user", "blocks": [{"block_type": "text", "text": "Where is it?"}]},
        {
            "role": "assistant",
            "blocks": [{"block_type": "tool_call", "tool_name": "look_up", "tool_kwargs": ARGUMENTS}],
        },
    ],
    "pairs": [["user", "Where is it?"], {"role": "assistant", "function_call": CALL}],
}


@pytest.mark.parametrize("saved", [lambda chat: chat, json.dumps, repr, lambda chat: json.dumps(json.dumps(chat))])
@pytest.mark.parametrize("source", CHATS)
def test_a_chat_is_turns_under_their_speakers_and_a_call_is_a_name_and_arguments(source, saved):
    chat = saved(CHATS[source])
    assert headings(chat)[0] in ("user", "human", "Human")
    assert headings(chat)[-1] == "Calls look_up"
    assert '</p><div class="text">Where is it?</div>' in html_of(chat)
    assert '<dt>order</dt><dd><div class="text">A-17</div></dd>' in html_of(chat)


def test_a_completion_shows_its_turn_and_still_shows_what_surrounds_it():
    message = {"role": "assistant", "content": "Sent.", "refusal": "I will not say more.", "odd": 7, "audio": None}
    completion = {"choices": [{"message": message, "finish_reason": "length"}], "usage": {"total_tokens": 31}}
    assert headings(completion) == ["assistant"]
    for text in ("Sent.", "I will not say more.", "odd: 7", "audio", "finish_reason: length", '"total_tokens": 31'):
        assert text in text_of(completion)


def test_results_and_reasoning_are_named_and_data_that_only_looks_like_a_chat_is_not():
    assert headings({"type": "tool_result", "content": [{"type": "text", "text": "Shipped"}]}) == ["Result"]
    assert headings({"functionResponse": {"name": "look_up", "response": {"days": 2}}}) == ["Result look_up"]
    assert headings({"type": "thinking", "thinking": "Hm."}) == ["Reasoning"]
    assert headings({"role": "admin", "name": "Ada"}) == []
    assert headings({"type": "function", "function": {"name": "look_up", "parameters": {}}}) == []


@pytest.mark.parametrize(
    "passage",
    [
        lambda text: text,
        lambda text: {"page_content": text, "metadata": {"page": 3}},
        lambda text: langchain("Document", page_content=text),
        lambda text: {"node": {"text": text, "id_": "n1"}, "score": 0.8},
        lambda text: {"node": {"text_resource": {"text": text}}},
        lambda text: {"content": text, "title": "Terms"},
    ],
)
def test_passages_are_numbered(passage):
    parts = dict.fromkeys(["input", "context", "output"]) | {"grounding": [passage("First."), passage("Second.")]}
    html = read_response(parts).grounding.html
    assert html.startswith('<ol class="passages">')
    assert re.findall(r'<li><div class="text">(.*?)</div>', html) == ["First.", "Second."]


def test_json_in_a_string_is_decoded_with_its_numbers_as_written_and_the_raw_text_is_kept():
    written = '{"say": "\\u306f\\n\\ud83d", "price": 1.50, "inner": "{\\"id\\": 12345678901234567890123}"}'
    assert text_of(written) == "sayは\n[U+D83D]price1.50innerid12345678901234567890123"
    assert Page(read_part(written).raw).text == written
    assert read_part("Plain words.").raw is None


def test_markdown_has_tables_and_code_and_keeps_a_lists_own_numbers():
    html = html_of("| Item | Cost |\n|---|--:|\n| **Tea** | 4 |\n\n```sql\nSELECT *\n```\n\n1. one\n7. seven")
    assert '<strong>Tea</strong></td><td class="right">4</td>' in html
    assert '<pre><span class="language">sql</span><code>SELECT *\n</code></pre>' in html
    assert '<li value="7">' in html


@pytest.mark.parametrize(
    ("source", "seen"),
    [
        ("**a** <!-- secret -->", "<!-- secret -->"),
        ("**a** <span hidden>secret</span>", "<span hidden>secret</span>"),
        ('![secret](http://example.com/a.png "more")', "secret (http://example.com/a.png more)"),
        ("[bank.example](https://other.example/é)", "bank.example (https://other.example/é)"),
        ("[a](javascript:secret())", "javascript:secret()"),
        ("**a**\n\n[//]: # (secret)", "[//]: # (secret)"),
        ("| a |\n|---|\n| b | ✅ |", "✅"),
        ("```python secret\npass\n```", "python secret"),
        (">" * 200 + " secret", "secret"),
        ("2*3*4 in __init__ at C:\\*.txt &lt;", "2*3*4 in __init__ at C:\\*.txt &lt;"),
        ("if a * b:\n    go()", "\n    go()"),
        ('{"refund": true, "refund": false}', '"refund": true'),
        ("['a'] # secret", "secret"),
        ("pay \u202e01\u200b\x00", "[U+202E]01[U+200B][U+0000]"),
        ("fine" + "".join(chr(0xE0000 + ord(one)) for one in "<secret>"), "fine<secret>"),
        ({"type": "text", "text": "a", "content": "secret"}, "secret"),
        ({"name": "run", "args": {"sql": "SELECT *a*"}}, "SELECT *a*"),
    ],
)
def test_rendering_hides_nothing(source, seen):
    assert seen in text_of(source)


def assert_inert(html):
    for tag, attributes in Page(html).tags:
        assert tag in TAGS
        assert set(attributes) <= {"class", "value", "href", "rel", "target"}
        assert attributes.get("href", "http://").startswith(("http://", "https://"))


def test_the_sanitiser_stands_behind_the_escaping():
    html = read_part(
        '<img src=x onerror=a()><a href="javascript:a()" style="b">c</a><script>d</script>', write=str
    ).html
    assert_inert(html)
    assert Page(html).text == "c"


KNOWN_KEYS = sorted(
    {key for name, keys in vars(shapes).items() if name.endswith(("_KEYS", "WRAPPERS")) for key in keys}
)
SYNTAX = ["\n", "\n\n", " ", "|", "|-|", "*", "`", "```", "[", "](", ")", "![", "<", "<!--", ">", '"', "# ", "- ", "\\"]
WORD = "@"  # Each is replaced by a word of its own.
TEXTS = st.lists(st.sampled_from([*SYNTAX, *[WORD] * 8, "<img src=x>", "http://"]), max_size=14).map("".join)
VALUES = st.recursive(
    TEXTS | st.sampled_from([None, True, 1.5, "user", "text", "tool_use", "tool_result", "thinking"]),
    lambda inner: (
        st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from([*KNOWN_KEYS, WORD]), inner, max_size=4)
    ),
    max_leaves=12,
)


@settings(max_examples=100, derandomize=True, deadline=None)
@given(VALUES, st.booleans())
def test_every_word_of_any_value_is_shown_and_nothing_can_run(value, in_a_string):
    first, *others = json.dumps([value]).split(WORD)
    written = first + "".join(f"w{number}x{rest}" for number, rest in enumerate(others))
    html = html_of(written if in_a_string else json.loads(written))
    assert_inert(html)
    assert set(re.findall(r"w\d+x", Page(html).text)) == {f"w{number}x" for number in range(len(others))}


@pytest.mark.parametrize(
    "large",
    [
        [{"role": "user", "content": "*a*"}] * 10_000 + ["the end"],
        dict.fromkeys(map(str, range(10_000)), "a") | {"last": "the end"},
        [[1]] * 60_000 + ["the end"],
        "*a* " * 50_000 + "the end",
        "[" * 50_000 + '"the end"' + "]" * 50_000,
        "[" * 30 + '"the end"' + "]" * 30,
        "|a" * 200 + "\n" + "|-" * 200 + "\n" + "b\n" * 200 + "the end",
    ],
    ids=["turns", "keys", "members", "emphasis", "too deep to decode", "too deep to lay out", "cells"],
)
def test_what_is_too_large_to_lay_out_is_shown_whole_as_plain_text(large):
    page = Page(read_response(dict.fromkeys(["input", "context", "grounding"]) | {"output": large}).output.html)
    assert "the end" in page.text
    assert len(page.tags) < 5 * layout.MOST_VALUES
