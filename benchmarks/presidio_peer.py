"""Presidio with `en_core_web_lg` and its defaults, speaking the protocol of `pii-filter scan --jsonl`.

Run as a script by the peer's own Python.
"""

import json
import os
import subprocess
import sys

MODEL = "en_core_web_lg"


def presidio_environment(name="presidio", *requirements):
    """The peer's Python, and spaCy's model: a folder that SPACY_MODEL names, or else spaCy's own download."""
    from benchmarks.report import peer_python, set_up

    python = peer_python(name, *(requirements or ("presidio-analyzer", "presidio-anonymizer", "aiohttp")))
    model = os.environ.get("SPACY_MODEL", MODEL)
    if model == MODEL and subprocess.run([python, "-c", f"import {MODEL}"], capture_output=True).returncode:
        set_up(f"spaCy's {MODEL}", [python, "-m", "spacy", "download", MODEL])
    return python, model


def presidio_command():
    python, model = presidio_environment()
    return [python, "-P", __file__, model]


def analyzer(model):
    import tldextract
    from presidio_analyzer import AnalyzerEngine
    from presidio_analyzer.nlp_engine import NlpEngineProvider

    tldextract.extract = tldextract.TLDExtract(suffix_list_urls=())  # its bundled list, with no download
    provider = NlpEngineProvider()
    provider.nlp_configuration["models"] = [{"lang_code": "en", "model_name": model}]
    return AnalyzerEngine(nlp_engine=provider.create_engine())


def serve(model):
    engine = analyzer(model)
    for line in sys.stdin:
        found = engine.analyze(json.loads(line)["text"], language="en")
        print(json.dumps({"spans": [{"start": each.start, "end": each.end} for each in found]}), flush=True)


if __name__ == "__main__":
    serve(sys.argv[1])
