from unittest.mock import Mock

from judgecert.server import Server


def test_a_second_signal_during_the_first_does_not_wait_for_its_lock():
    server = Server("judgecert.wsgi:create")
    server.main_loop_interrupt = Mock(set=Mock(side_effect=server.signal_handler_interrupt))
    server.signal_handler_interrupt()
    assert (server.interrupt_signal, server.main_loop_interrupt.set.call_count) == (True, 1)
