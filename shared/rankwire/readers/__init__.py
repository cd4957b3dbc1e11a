"""Games from the files and feeds that people have. `read` is the way in."""

from rankwire.readers.options import ReadOptions
from rankwire.readers.reading import Reading, read, read_frame, read_league
from rankwire.readers.report import Problem

__all__ = ["Problem", "ReadOptions", "Reading", "read", "read_frame", "read_league"]
