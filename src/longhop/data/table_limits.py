"""How large a user's table may be. Checking that needs no pandas, which is slow to import."""

from pathlib import Path

from longhop.errors import UserError

MAX_BYTES = 2**29  # uncompressed; reading takes up to about ten times that in memory
MAX_CELLS = 2**28
TOP_ROWS = 100  # among which the header must be


def refuse_size(size: int, path: Path) -> None:
    if size > MAX_BYTES:
        raise UserError(
            f"{path.name} holds more than the limit of {MAX_BYTES >> 20} MB, uncompressed. "
            "Leave out the columns that are not needed, or take a sample of the rows."
        )
