"""A PDF on stdin to its text on stdout. It runs as a process of its own, which can be timed out."""

import io
import resource
import sys

MAX_MEMORY = 1024**3


def main() -> None:
    resource.setrlimit(resource.RLIMIT_DATA, (MAX_MEMORY, MAX_MEMORY))
    from pypdf import PdfReader

    reader = PdfReader(io.BytesIO(sys.stdin.buffer.read()))
    pages = [page.extract_text() for page in reader.pages]
    fields = [f"{name}: {value}" for name, value in (reader.get_form_text_fields() or {}).items() if value]
    sys.stdout.buffer.write("\n\n".join([*pages, *fields]).encode(errors="replace"))


if __name__ == "__main__":
    main()
