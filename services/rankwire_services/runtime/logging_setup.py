"""Our logs and our libraries' logs, as one stream on standard error."""

import logging
import sys

import structlog
from structlog.typing import Processor


def configure(level: str) -> None:
    """One JSON object a line, or plain lines on a terminal."""
    stamps: list[Processor] = [
        structlog.stdlib.add_log_level,
        structlog.stdlib.add_logger_name,
        structlog.processors.TimeStamper("iso"),
        structlog.processors.format_exc_info,
    ]
    structlog.configure(
        [*stamps, structlog.stdlib.ProcessorFormatter.wrap_for_formatter],
        wrapper_class=structlog.stdlib.BoundLogger,
        logger_factory=structlog.stdlib.LoggerFactory(),
    )
    plain = structlog.dev.ConsoleRenderer(exception_formatter=structlog.dev.plain_traceback)
    renderer = plain if sys.stderr.isatty() else structlog.processors.JSONRenderer()
    handler = logging.StreamHandler()
    handler.setFormatter(structlog.stdlib.ProcessorFormatter(renderer, foreign_pre_chain=stamps))
    logging.basicConfig(level=level.upper(), handlers=[handler], force=True)
    # Faust tells of each part that starts, and its timers of each late tick.
    for name in ("faust", "mode", "httpx", "numba"):
        logging.getLogger(name).setLevel(logging.ERROR)
    # aiokafka tells of each failed connection. The fetcher reports those that amount to an outage.
    logging.getLogger("aiokafka").setLevel(logging.CRITICAL)
