"""Games from the files and feeds that people have. `read` is the way in."""

from rankwire.readers.options import ReadOptions
from rankwire.readers.reading import Draft, Reading, read
from rankwire.readers.report import Problem

__all__ = ["Draft", "Problem", "ReadOptions", "Reading", "read"]
