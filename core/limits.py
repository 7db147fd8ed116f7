"""Ceilings on what a client may send. All are far above real use; docs/reference.md lists them."""

BODY_BYTES = 64 * 2**20
REQUEST_VALUES = 2_000_000  # In JSON or protobuf. Once parsed, an empty list takes twenty times its three bytes.
PAGE_CHARACTERS = 4_000_000  # A page of responses ends with the one that passes this.
BATCH_CALLS = 1_000
DRAFT_CALLS = 50
CALL_CHARACTERS = 2_000_000
NAME_CHARACTERS = 200
NOTE_CHARACTERS = 10_000
NESTING = 32
USAGE_AMOUNT = 10**15  # So that no sum of tokens, costs or seconds overflows.
TELEMETRY_REQUEST_BYTES = 128 * 2**20  # Once decoded, with each part taken to fill at least 1 KiB.
TELEMETRY_HELD_BYTES = 256 * 2**20  # Of a sender's texts, and again of its scores.
CONTRACT_BYTES = 8 * 2**20
CONTRACT_VALUES = 500_000
