"""Run format 1 assumed that there are no hidden causes, and stored its notices as bare text."""

import numpy as np

from ...notices import Severity, Topic
from .contents import Contents


def upgraded(stored: Contents) -> Contents:
    details = [
        {"kind": Topic.UNSORTED, "severity": Severity.NOTE, "message": text} for text in stored.record["notices"]
    ]
    return stored._replace(
        record={"notice_details": details} | stored.record,
        posterior={"hidden": np.zeros_like(stored.posterior["probability"])} | stored.posterior,
    )
