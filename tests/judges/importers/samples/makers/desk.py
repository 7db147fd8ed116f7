"""Three replies of a made-up refund desk, and a mock grader that passes one, fails one and breaks on one.

Run it to serve the grader, which speaks OpenAI's chat protocol, on 127.0.0.1:8765.
"""

import json
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

URL = "http://127.0.0.1:8765/v1"
POLICY = "Refunds are given within 30 days."
CASES = [
    ("Can I return a kettle after 10 days?", "Yes, you are within the 30 days."),
    ("Can I return a lamp after 90 days?", "Yes, lamps can be returned forever."),
    ("Can I return a rug after 20 days?", "Rugs are a puzzle to me."),
]


def grade(prompt):
    if "puzzle" in prompt:
        return "The grader has lost its thread."
    good = "forever" not in prompt
    reason = "It follows the policy." if good else "The policy says 30 days."
    if "GRADE:" in prompt:
        return f"{reason}\nGRADE: {'C' if good else 'I'}"
    word = "yes" if good else "no"
    if "rationale" in prompt:
        return json.dumps({"result": word, "rationale": reason})
    if "Label it" in prompt:
        return json.dumps({"label": word, "explanation": reason})
    if "Score it" in prompt:
        return json.dumps({"score": 9 if good else 2, "reason": reason})
    return json.dumps({"pass": good, "score": int(good), "reason": reason})


class Grader(BaseHTTPRequestHandler):
    def do_POST(self):
        asked = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        message = {"role": "assistant", "content": grade(json.dumps(asked["messages"]))}
        reply = {
            "id": "mock",
            "object": "chat.completion",
            "created": 0,
            "model": "grader-2026-01-01",  # The snapshot behind whatever alias was asked for.
            "choices": [{"index": 0, "message": message, "finish_reason": "stop"}],
            "usage": {"prompt_tokens": 1, "completion_tokens": 1, "total_tokens": 2},
        }
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps(reply).encode())


if __name__ == "__main__":
    ThreadingHTTPServer(("127.0.0.1", 8765), Grader).serve_forever()
