import pytest

from core.accounts.users import deactivate, set_roles
from core.errors import Forbidden


def test_an_operator_cannot_lock_themselves_out(api):
    ops = api.user("ops")
    with pytest.raises(Forbidden, match="lock you out"):
        deactivate(ops, actor="ops")
    with pytest.raises(Forbidden, match="lock you out"):
        set_roles(ops, ["auditor"], actor="ops")
    set_roles(ops, ["auditor", "operator"], actor="ops")
    set_roles(ops, ["auditor"], actor="another")
    assert ops.roles == ["auditor"]
