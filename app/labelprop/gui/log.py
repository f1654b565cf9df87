"""The file that unexpected errors are written to."""

import logging
from logging.handlers import RotatingFileHandler
from pathlib import Path

from labelprop_core.runtime.folders import data_folder


def log_file() -> Path:
    return data_folder() / "labelprop.log"


def start_logging() -> logging.Handler:
    log_file().parent.mkdir(parents=True, exist_ok=True)
    handler = RotatingFileHandler(log_file(), maxBytes=1 << 20, backupCount=1, encoding="utf-8", delay=True)
    handler.setFormatter(logging.Formatter("%(asctime)s %(message)s"))
    logging.getLogger("labelprop").addHandler(handler)
    return handler
