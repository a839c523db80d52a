"""Sizes past which input is refused. Each is far above real use."""

from mmdep.base.errors import InputError

MB = 2**20
GB = 2**30

TEXT_BYTES = 512 * MB  # a table, transcript, caption or info file
SETTINGS_BYTES = 1 * MB
FEATURE_BYTES = 4 * GB  # one feature file, unpacked
ARCHIVE_BYTES = 32 * GB  # all members of one archive, unpacked
ARCHIVE_MEMBERS = 10_000
TABLE_CELLS = 100_000_000
NESTING = 32  # folders below a corpus; levels of a settings file
SECONDS = 12 * 3600  # one recording


def refuse_above(size: float, limit: float, place: object, unit: str = "bytes") -> None:
    if size > limit:
        raise InputError(f"{place}: {size:,.0f} {unit} is past mmdep's limit of {limit:,.0f}.")
