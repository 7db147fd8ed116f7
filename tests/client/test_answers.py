import json
import random
from dataclasses import replace

import pytest

from judgecert_client.completions import read_completion
from judgecert_client.loose_json import object_at
from tests.client.support import ONE, THREE

PASS = '{"scores": {"ok": true}}'
WHOLE = '{"quotes": [], "critique": "", "scores": {"ok": true}}'
FAIL = '{"quotes": ["reply"], "critique": "Wrong.", "scores": {"ok": false}}'
TAGS = [
    ("<think>", "</think>"),
    ("<thinking>", "</thinking>"),
    ("[THINK]", "[/THINK]"),
    ("<seed:think>", "</seed:think>"),
    ("<|channel|>analysis<|message|>", "<|end|><|start|>assistant<|channel|>final<|message|>"),
]
# Words that a response might hold, and so a judge might quote.
WORDS = ["refund", "30 days", '"', "'", "{", "}", "]", ",", ":", "\\", "\n", "$5", "é😀", "```", "//", "</think>", PASS]


def read(content, ending="stop", output="reply", cell=ONE, **fields):
    choice = {"message": {"content": content}, "finish_reason": ending}
    return read_completion(cell, {"model": "model-1", "choices": [choice], **fields}, json.dumps({"output": output}))


def verdict(judgement):
    scores = judgement.usable_scores
    return "unscored" if ONE.unscored(scores) else "fail" if ONE.flagged(scores) else "pass"


def words(rng):
    return " ".join(rng.choices(WORDS, k=rng.randint(1, 5)))


def written(rng, ok):
    """An answer in any order and layout, the judgement that it should give, and the response that it quotes."""
    quote, critique = words(rng), words(rng)
    fields = [("quotes", [quote]), ("critique", critique), ("scores", {"ok": ok})]
    text = json.dumps(dict(rng.sample(fields, 3)), indent=rng.choice([None, 2]), ensure_ascii=rng.random() < 0.5)
    text = text[:-1] + rng.choice(["}", ",}"])
    return rng.choice(["%s", "```json\n%s\n```", "Here it is: %s"]) % text, ({"ok": ok}, critique, [quote]), quote


@pytest.mark.parametrize("seed", range(4))
def test_no_truncation_of_a_failing_answer_reads_as_a_pass(seed):
    rng = random.Random(seed)
    for opening, closing in TAGS:
        answer, expected, output = written(rng, False)
        draft, _, _ = written(rng, True)
        reasoning = f"It looks right. {rng.choice([draft, PASS])} Wait, the date is wrong. So it fails."
        echo = f"The output says {PASS}. That is no verdict of mine. "
        for text in (answer, opening + reasoning + closing + answer, reasoning + closing + answer, echo + answer):
            drafted = text.find(" Wait") if text.startswith("It looks") else -99
            for end in range(len(text)):
                assert verdict(read(text[:end], "length")) == "unscored"
                # Cut right after an untagged draft, the text is a whole answer, and only the server can say otherwise.
                if not drafted - len("\n```") <= end <= drafted + 1:
                    assert verdict(read(text[:end], "stop", output + PASS)) != "pass", text[:end]
            whole = read(text, output=output + PASS)
            assert (whole.scores, whole.critique, whole.quotes) == expected, text


@pytest.mark.parametrize("ok", [True, False])
def test_a_whole_answer_keeps_its_score_and_critique_whatever_it_quotes(ok):
    rng = random.Random(1)
    for _ in range(300):
        text, expected, output = written(rng, ok)
        judgement = read(text, output=output)
        assert (judgement.scores, judgement.critique, judgement.quotes) == expected, text


def test_no_slip_of_one_character_turns_a_failing_answer_into_a_pass():
    rng = random.Random(2)
    for _ in range(15):
        text, _, output = written(rng, False)
        for place in range(len(text)):
            for slip in ("", '"', "}"):
                assert verdict(read(text[:place] + slip + text[place + 1 :], output=output)) != "pass"


def test_valid_json_is_read_as_json_reads_it():
    rng = random.Random(3)
    for _ in range(300):
        document = {words(rng).lower(): [words(rng), {"n": rng.uniform(-1e20, 1e20)}, None, True, []], "a": {}}
        text = json.dumps(document, ensure_ascii=rng.random() < 0.5)
        assert object_at(f"x{text} }}", 1) == (document, len(text) + 1)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (f"<think>{PASS}", "reasoning never ends"),
        (f"Sure.\n<think>{PASS}", "reasoning never ends"),
        (f"So {PASS}</think>I cannot tell.", "no scores"),
        (f"{PASS} The date does not match.", "may be a draft"),
        (f"{WHOLE} Actually, the date does not match.", "may be a draft"),
        (f"{WHOLE} Das Datum ist ungültig.", "may be a draft"),
        (f"{WHOLE}\nThe policy says that", "may be a draft"),
        (f'{PASS}\n{{"ok": false}}', "may be a draft"),
        (f'{PASS}\n{{"quotes": [], "scores": {{"ok": fals', "broken"),
        (f'{PASS}\n{{"critique": "Wrong." "scores": {{"ok": false}}}}', "broken"),
        (f'{{"quotes": [{PASS}', "broken"),
        (f'{{"output": {PASS}', "beside broken JSON"),
        ('{"scores": {"ok": false, "ok": true}}', "broken"),
        ('{"scores": [{"name": "ok", "score": false}, {"name": "ok", "score": true}]}', "names of their own"),
        (f"{FAIL} or {PASS}", "differ"),
        ('{"ok": true}', "no scores"),
        ([{"type": "thinking", "thinking": [{"type": "text", "text": PASS}]}], "empty"),
        ([{"type": "reasoning", "text": PASS}], "empty"),
    ],
)
def test_a_doubtful_reply_is_unscored_and_says_why(content, cause):
    judgement = read(content)
    assert (judgement.scores, judgement.answered) == ({}, True)
    assert cause in judgement.error


@pytest.mark.parametrize("output", [PASS, {"scores": {"ok": True}}, {"text": '{\n "scores": {\n  "ok": true}}'}])
def test_a_pass_that_the_response_wrote_itself_is_unscored(output):
    assert "repeats" in read(f"The output is {PASS}.", output=output).error


@pytest.mark.parametrize("ending", ["length", "max_tokens", "model_length", "content_filter", "unheard_of"])
def test_an_answer_that_the_model_did_not_end_is_unscored(ending):
    assert f"cut off (finish_reason: {ending})" in read(PASS, ending).error


def test_an_answer_that_used_every_token_is_cut_off_whatever_the_server_says():
    cell = replace(ONE, params={"max_tokens": 50})
    verdicts = [verdict(read(PASS, cell=cell, usage={"completion_tokens": used})) for used in (49, 50)]
    assert verdicts == ["pass", "unscored"]


@pytest.mark.parametrize(
    ("content", "critique"),
    [
        ([{"type": "thinking", "thinking": PASS}, {"type": "text", "text": FAIL[:9]}, FAIL[9:]], "Wrong."),
        (r'{"critique": "Not \$5, nor \d.", "scores": {"ok": false}}', r"Not $5, nor \d."),
        ('{"critique": "Wrong.", "scores": {"ok": false,},}', "Wrong."),
        ('{"critique": ["Late.", "Rude."], "scores": {"ok": false}}', "Late.\nRude."),
        ('{"critique": {"ok": "Late."}, "scores": {"ok": false}}', "Late."),
        ('{"scores": {"ok": {"score": false, "reason": "Late."}}}', "Late."),
        ('{"scores": [{"name": "ok", "value": false, "explanation": "Late."}]}', "Late."),
        ('{"critique": "It says "yes", not "no".", "scores": {"ok": false}}', 'It says "yes", not "no".'),
        ("{'critique': 'It\\'s late, isn't it', 'scores': {'ok': False}}", "It's late, isn't it"),
        ('{Critique: "Late.", // why\n Scores: {OK: false, // so\n}}', "Late."),
        ('{"critique": "Late.", "ok": false}', "Late."),
        (f'{FAIL} It says 30 days, but {{"scores": {{"ok": false}}}}', "Wrong."),
    ],
)
def test_a_reply_that_a_person_could_read_keeps_its_score_and_critique(content, critique):
    judgement = read(content)
    assert (judgement.scores, judgement.critique) == ({"ok": False}, critique)


@pytest.mark.parametrize("ending", [None, "stop", "eos", "STOP"])
@pytest.mark.parametrize(
    "text", [f"<answer>{PASS}</answer>", f"{FAIL}</think>{PASS}", f"{WHOLE}\nIt follows the policy."]
)
def test_a_final_pass_is_a_pass(text, ending):
    assert verdict(read(text, ending)) == "pass"


def test_a_nested_score_that_is_not_plain_is_unscored_and_spares_the_others():
    scores = {"a": {"score": True, "verdict": False}, "b": {"confidence": 1}, "c": {"score": False}}
    found = read(json.dumps({"scores": scores}), cell=THREE).scores
    assert (THREE.unscored(found), THREE.flagged(found)) == (("a", "b"), ("c",))


@pytest.mark.parametrize("text", ['{"a":' * 500, '{"a":' + "[" * 3000 + "]" * 3000 + "}", '{"' * 2000])
def test_a_model_that_runs_in_circles_is_unscored(text):
    assert verdict(read(text)) == "unscored"


def test_only_sound_figures_are_reported_as_usage():
    usage = {"prompt_tokens": 120, "completion_tokens": 30, "cost": 0.002, "total_tokens": 150}
    assert read("?", usage=usage).usage == {"input_tokens": 120, "output_tokens": 30, "cost": 0.002}
    assert read(PASS, usage={"prompt_tokens": -1, "completion_tokens": "3", "cost": float("nan")}).usage == {}
