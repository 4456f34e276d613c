"""Logging for the server, the workers and their slots."""

import logging


def start_logging() -> None:
    logging.basicConfig(level=logging.WARNING, format="%(asctime)s %(levelname)s %(message)s")
    for package in ("elude", "elude_store", "elude_worker", "elude_api", "elude_dashboard"):
        logging.getLogger(package).setLevel(logging.INFO)
    logging.getLogger("celery.worker.consumer.consumer").setLevel(logging.ERROR)  # the broker reports lost connections
