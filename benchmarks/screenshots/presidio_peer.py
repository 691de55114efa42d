"""presidio-image-redactor with its defaults: a file's path on each line in, its boxes on each line out.

Run as a script by the peer's own Python.
"""

import io
import json
import runpy
import sys
from pathlib import Path


def serve(model):
    from PIL import Image
    from presidio_image_redactor import ImageAnalyzerEngine, ImageRedactorEngine

    class Recording(ImageAnalyzerEngine):
        """Presidio's image analyzer, made to keep its last findings."""

        def analyze(self, *arguments, **options):
            self.found = super().analyze(*arguments, **options)
            return self.found

    analyzer = runpy.run_path(str(Path(__file__).parents[1] / "presidio_peer.py"))["analyzer"]
    recording = Recording(analyzer_engine=analyzer(model))
    redactor = ImageRedactorEngine(recording)
    for line in sys.stdin:
        image = Image.open(line.strip())
        redactor.redact(image).save(io.BytesIO(), image.format)
        boxes = [[b.left, b.top, b.left + b.width + 1, b.top + b.height + 1] for b in recording.found]
        print(json.dumps(boxes), flush=True)


if __name__ == "__main__":
    serve(sys.argv[1])
