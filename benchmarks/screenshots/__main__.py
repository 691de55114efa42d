import argparse

from benchmarks.report import show
from benchmarks.screenshots.measure import measure

parser = argparse.ArgumentParser()
parser.add_argument("--first", type=int, default=1000, help="pages below 1000 were used for tuning")
parser.add_argument("--count", type=int, default=100)
parser.add_argument("--local", action="store_true", help="use the --local model, not --local-js")
parser.add_argument("--quick", action="store_true", help="leave out the second OCR engine")
given = parser.parse_args()
show(measure(range(given.first, given.first + given.count), local=given.local, reread=not given.quick))
