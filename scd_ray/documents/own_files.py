"""The files that scd-ray writes into an output, which are never input."""

import re

STATE_FOLDER = ".scd-ray"  # marks an output
RESULTS, SUMMARY, OVERVIEW = "results.parquet", "summary.json", "overview.html"
OWN_FILE = re.compile(
    rf"(?:^|/)(?:solution-[^/]*\.json|{'|'.join(map(re.escape, (RESULTS, SUMMARY, OVERVIEW)))})$"
)
