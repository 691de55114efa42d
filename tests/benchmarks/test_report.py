from benchmarks import report
from benchmarks.report import Row, available, peer_python, show


def test_a_peer_that_cannot_be_installed_is_named_and_the_rest_goes_on(tmp_path, monkeypatch, capsys):
    (tmp_path / "a file").touch()
    monkeypatch.setattr(report, "PEERS", tmp_path / "a file")

    def subject():
        yield Row("before", 1, "ms")
        peer_python("rival", "rival")
        yield Row("beside it", 1, "ms")

    show(row for rows in (subject(), [Row("after", 2, "ms")]) for row in available(rows))
    out, err = capsys.readouterr()
    assert "| before |" in out and "| after |" in out and "beside it" not in out
    assert err.startswith("Skipped, since rival cannot be installed: ")
