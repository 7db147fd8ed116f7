"""The statistical methods, by number. A released one never changes.

A candidacy takes the newest when its frame is frozen, and keeps it. Its certificate names it, and the verifier judges
each certificate by its own. To change a rule or a constant, add a method.
"""

from certification.rules.methods.base import Method
from certification.rules.methods.one import MethodOne
from certification.rules.methods.two import MethodTwo

__all__ = ["METHODS", "NEWEST", "Method"]

METHODS: dict[int, Method] = {method.number: method for method in (MethodOne(), MethodTwo())}
NEWEST = METHODS[max(METHODS)]
