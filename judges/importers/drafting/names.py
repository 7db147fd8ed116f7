"""What the words in a column's name suggest. A name only nominates a column: its values must agree."""

import re
import unicodedata
from functools import lru_cache


def _any(words: str) -> re.Pattern[str]:
    """Match any of the words. Each is a regular expression, with `_` for a space."""
    return re.compile(rf"\b({'|'.join(words.split()).replace('_', ' ')})\b")


def _last(words: str) -> re.Pattern[str]:
    """Match a name that ends in one of the words: `model_answer` is an answer, and `answer_model` is a model."""
    return re.compile(_any(words).pattern + r"( (text|content|value|raw|str|name|[a-d]|\d+))*$")


ID = _last("id uuid uid guid")
OWN_IDS = ("id", "call id", "trace id", "request id", "example id", "sample id", "uuid")
GROUPS = ("group", "conversation id", "session id", "thread id")
MOMENT = _any("at timestamp created time date datetime tstamp ts")
MODEL = _last("model llm engine generator provider system producer model_id")
JUDGE = _any("judge[sd]? grader evaluator eval evaluation critic autorater scorer")
A_MODEL = re.compile(
    r"gpt|claude|gemini|llama|mistral|mixtral|davinci|qwen|deepseek|sonnet|haiku|opus|gemma|grok|prometheus|^o\d\b"
)
SUFFIX = re.compile(r"[\W_]+(score|rating|verdict|grade|judge?ment|judge|label|eval|result)s?$", re.IGNORECASE)

INPUT = _last("inputs? questions? prompt query instructions? request user_message problem")
OUTPUT = _last(
    "outputs? responses? answers? completions? reply generations? generated prediction predicted pred summary "
    "candidate hypothesis translation assistant"
)
RETRIEVED = _last("grounding contexts? passages? documents? docs chunks sources? evidence knowledge article retrieved")
REFERENCE = _any("references? ref gold golden expected truths? groundtruth gt targets? ideal correct true right")
HISTORY = _last("history")
CRITIQUE = _last(
    "critiques? reasons? reasoning explanations? rationale justification feedback comments? judge?ments? analysis "
    "evaluation assessment review"
)
NOT_THE_EXCHANGE = _any("system template rubric criteria")

SCORED = _any(
    r"scores? grades? ratings? verdicts? judge?ments? judge[sd]? grader evaluator eval evaluation assessment "
    r"results? feedback decision outcome stars"
)
PASSED = _any("pass passed passes passing success successful ok")
THRESHOLD = _any("threshold cutoff pass_mark")
PEOPLE = _any(
    r"humans? gold annotat\w+ raters? reviewers? label+ers? manual experts? sme ground_?truth gt true_label "
    r"expected_(label|verdict|score|grade)"
)
LABEL = _last("labels?")
WHO = _last(r"(annotator|rater|reviewer|label+er|worker|user|author|expert|by)(_(id|email|no|number))?")
END_USERS = _any("users? customers? thumbs csat")
BY_A_JUDGE = re.compile("(judged|graded|evaluated|scored|rated|assessed) (by|with)")
FILLER = _any(r"is llm ai model auto final raw value values outputs? labels? metrics? \d+")

VIRTUE = _any(
    r"accura\w+ accept\w* adheren\w+ appropriate\w* clarity clear coheren\w+ complete(ness)? complian\w+ concise\w* "
    r"consisten\w+ correct\w* coverage covered creativ\w+ empath\w+ engag\w+ factual\w* faithful\w* fluen\w+ good\w* "
    r"grounded\w* harmless\w* helpful\w* honest\w* informative\w* natural\w* polite\w* precision professional\w* "
    r"quality readab\w+ recall relevan\w+ safe supported truthful\w* useful\w* valid stars"
)
HARM = _any(
    r"toxic\w* hallucinat\w+ harm harmful\w* unsafe bias(ed)? violat\w+ offens\w+ wrong incorrect\w* inaccura\w+ "
    r"irrelevan\w+ unfaithful\w* unsupported fail\w* flag(ged)? risk\w* jailbr\w+ leak\w* errors? severity issues? "
    r"contradict\w+ noise penalty defects? mistakes?"
)
NEGATION = _any("no non not free without absence")
TURNING = _any("rank ranking loss gap drop deficit inverse inverted reversed")  # `quality_rank` may run either way.
A_QUALITY = re.compile(r"\w+(ness|ity|[ae]nc[ey]|racy)$")  # `relevance` is what is judged; `relevant` is a verdict.

OF_WHAT = re.compile(r"(?<=\w) (of|per|to|for|in)\b.*")  # `cost_per_score` is a cost.
A_GRADE = _any("scores? grades? ratings? verdicts? stars")

# What a number or a flag measures when it is not a verdict.
MEASURES = {
    "a time": _any(
        "times? timestamp date duration latency elapsed runtime took wait delay ttft "
        "ms millis s$ secs? seconds mins minutes hours? days? week month year"
    ),
    "a price": _any("costs? prices? usd eur gbp dollars cents spend spent amount fees? bill(ed|ing) credits"),
    "a count": _any(
        "tokens? count length len words chars characters size num n retries attempts "
        "(total|cancelled)_(steps|annotations|predictions)"
    ),
    "an id or a position": _any(
        "id ids uuid index idx unnamed row no number turn round step epoch trial run batch project seed position"
    ),
    "a setting": _any("temperature temp top_[pk] version threshold cutoff weight cached stream max min"),
}
COMPUTED = _any(
    "bleu rouge\\w* meteor chrf bert_?score f_1 em exact_match cosine similarity distance perplexity agreement"
)
CERTAINTY = _any("confidence certainty prob probability logprobs?")


@lru_cache(maxsize=16384)
def spaced(name: str) -> str:
    """Spell a name as lower-case words: `outputs.JudgeScore2` is `outputs judge score 2`."""
    parted = re.sub(r"(?<=[a-z])(?=[A-Z][a-z]|ID\b)|(?<=[^\W\d])(?=\d)", " ", name[:200])
    return " ".join(re.findall(r"[^\W_]+", parted.casefold()))


def subject(name: str) -> frozenset[str]:
    """Give the words that say what a column is about: `clarity`, for both `clarity_score` and `Human clarity`."""
    words = spaced(name)
    for role in (CRITIQUE, PEOPLE, END_USERS, SCORED, THRESHOLD, PASSED, FILLER):
        words = role.sub("", words)
    return frozenset(word for word in words.split() if len(word) > 1)


def slug(text: str, otherwise: str) -> str:
    plain = "".join(c for c in unicodedata.normalize("NFKD", text.casefold()) if not unicodedata.combining(c))
    return re.sub(r"[^a-z0-9._]+", "-", plain)[:56].strip("-._") or otherwise
