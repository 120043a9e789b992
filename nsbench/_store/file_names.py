"""The names of the files in an output folder. docs/reference/output.md describes them."""

import re

MANIFEST = "manifest.json"
RUNS = "runs.csv"
SUMMARY = "summary.csv"
CURVES = "curves.parquet"
TRACES = "traces.parquet"
RESULT_FILES = (RUNS, SUMMARY, CURVES, TRACES, MANIFEST)

TIMING = "timing.csv"
DETECTION = "detection.csv"
# A folder has those of these that its manifest lists under "extras".
EXTRAS = (TIMING, DETECTION)

PAGE = "report.html"
TABLES = "tables"
FIGURES = "figures"
TABLE_SUFFIXES = ("md", "csv", "tex")
_SUFFIXES = "|".join((*TABLE_SUFFIXES, "png", "pdf"))
REPORT_FILE = re.compile(rf"report\.html|({TABLES}|{FIGURES})/[a-z0-9_-]+\.({_SUFFIXES})")
# The subfolder for a report on regret, in a folder that has a command's own.
REGRET_REPORT = "regret"

# Written by `reproduce`.
COMPARISON = "comparison.csv"
CLAIMS = "claims.csv"
REPRODUCTION = "reproduction.json"

# Written by `evaluate`.
EVALUATION = "evaluation.csv"
ARMS = "arms.csv"
SEGMENTS = "segments.csv"

# A command's own part of the report. Like the record, it is nsbench's by its name.
SECTIONS = "report.nsbench.json"
# What only a command can write of its report. `nsbench report` leaves these as they are.
BESIDE_PAGE = (SECTIONS, COMPARISON, CLAIMS, EVALUATION, ARMS, SEGMENTS)

# Which of the other files nsbench wrote.
RECORD = ".nsbench.json"
