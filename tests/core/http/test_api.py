import gc
import weakref

from django.test import RequestFactory

from certification.api import Cells
from core.accounts.tokens import create_token
from core.accounts.users import add_user


def test_a_reply_is_freed_without_waiting_for_a_collection(db):
    token = create_token(add_user(name="aud", roles=["auditor"], actor="test"), actor="test")
    gc.disable()
    try:
        reply = Cells.as_view()(RequestFactory().get("/", headers={"Authorization": f"Bearer {token}"}))
        assert reply.status_code == 200
        reply = weakref.ref(reply)
        assert reply() is None
    finally:
        gc.enable()
