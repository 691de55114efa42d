"""`attachments: redact` on screenshots from Chromium, beside presidio-image-redactor.

python -m benchmarks.screenshots [--first N] [--count N] [--local] [--quick]
"""


def run():
    from benchmarks.screenshots.measure import measure

    return measure(range(1000, 1100))
