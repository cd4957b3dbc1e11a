"""A quick, seeded part of the comparison in `tests.fuzz.fast_paths`."""

from tests.fuzz import fast_paths


def test_the_scanner_decodes_mutated_records_as_msgspec_does():
    tally = fast_paths.run_records(seed=1, count=20_000)
    assert tally["scanned"] > tally["records"] / 8


def test_corrupt_record_batches_are_read_as_aiokafka_reads_them_or_declined():
    tally = fast_paths.run_batches(seed=1, count=4_000)
    assert tally["replies"] / 5 < tally["read"] < tally["replies"] * 4 / 5
