"""Ctrl-C, SIGTERM, a closed terminal and Slurm's warning of a time limit, as one exception."""

import signal

TIME_LIMIT = signal.SIGUSR2
STOPPING = [signal.SIGINT, signal.SIGTERM, TIME_LIMIT]
if signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:  # by nohup
    STOPPING.append(signal.SIGHUP)

received: int | None = None


class Interrupted(BaseException):
    """Not an `Exception`, so that no library takes it for a failure of its own."""


def install() -> None:
    for number in STOPPING:
        signal.signal(number, _handle)


def reclaim() -> None:
    """Undo Lightning's SIGTERM handler, which exits with 0 and waits for the other ranks."""
    if signal.getsignal(signal.SIGINT) is _handle:
        install()


def raise_if_received() -> None:
    """An exception raised inside a native callback may be dropped, so long loops ask again."""
    if received is not None:
        raise Interrupted


def _handle(number: int, _frame: object) -> None:
    """Signals come in bursts, and only another Ctrl-C may cut the clearing up short."""
    global received
    if received is None or number == signal.SIGINT:
        received = number
        raise Interrupted
