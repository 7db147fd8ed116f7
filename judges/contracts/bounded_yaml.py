"""Loading YAML, in which a few aliases or merge keys can stand for more than any machine holds."""

from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.composer import Composer
from ruamel.yaml.constructor import SafeConstructor
from ruamel.yaml.events import AliasEvent
from ruamel.yaml.nodes import MappingNode, Node, ScalarNode

from core import limits
from core.errors import TooLarge
from core.validation import too_deep


class DatesAsText(SafeConstructor):
    """`index: 2026-01-31` must mean the same in YAML as in JSON, which has no dates."""


DatesAsText.add_constructor("tag:yaml.org,2002:timestamp", SafeConstructor.construct_yaml_str)


class CountingComposer(Composer):
    """Counts each alias as all that it stands for, before anything is copied."""

    def __init__(self, loader: Any = None) -> None:
        super().__init__(loader)
        self.values = self.text_bytes = 0
        self.sizes: dict[Node, tuple[int, int]] = {}  # The values and bytes under each anchor.

    def compose_node(self, parent: Any, index: Any) -> Any:
        is_alias, values_before, bytes_before = self.parser.check_event(AliasEvent), self.values, self.text_bytes
        node = super().compose_node(parent, index)
        if is_alias:
            if node not in self.sizes:  # The alias lies inside what it names.
                raise too_deep()
            self._count(*self.sizes[node])
            return node
        is_key = isinstance(parent, MappingNode) and index is None
        self._count(0 if is_key else 1, len(node.value.encode(errors="replace")) if isinstance(node, ScalarNode) else 0)
        if node.anchor:
            self.sizes[node] = self.values - values_before, self.text_bytes - bytes_before
        return node

    def _count(self, values: int, text_bytes: int) -> None:
        self.values += values
        self.text_bytes += text_bytes
        if self.values > limits.CONTRACT_VALUES:
            raise too_large(f"{limits.CONTRACT_VALUES:,} values, aliases included")
        if self.text_bytes > limits.CONTRACT_BYTES:
            raise too_large(f"{limits.CONTRACT_BYTES // 2**20} MiB, aliases included")


def load_yaml(text: str) -> Any:
    # The parser is slow, and would take half a minute to reach the limit on values.
    if text.count("\n") + text.count(",") > limits.CONTRACT_VALUES:
        raise too_large(f"{limits.CONTRACT_VALUES:,} lines and commas in YAML")
    yaml = YAML(typ="safe", pure=True)  # YAML 1.2, in which `yes` and `no` are words.
    yaml.Composer, yaml.Constructor = CountingComposer, DatesAsText
    return yaml.load(text)


def too_large(limit: str) -> TooLarge:
    return TooLarge("contract_too_large", f"A contract is limited to {limit}.")
