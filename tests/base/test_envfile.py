from hypothesis import given
from hypothesis import strategies as st

from agentctl.base import envfile

AWKWARD = st.text(st.sampled_from('ab "\\$`\n\r=#%é🦊'))


@given(st.dictionaries(st.from_regex(r"[A-Z][A-Z_]{0,4}", fullmatch=True), AWKWARD))
def test_any_value_reads_back_exactly(variables):
    text = "# header\n" + "".join(f"{name}={envfile.quote(value)}\n" for name, value in variables.items())
    assert envfile.parse(text) == variables


def test_the_later_file_wins_and_a_missing_one_is_skipped(tmp_path):
    (tmp_path / "a").write_text('X="1"\nY="1"\n')
    (tmp_path / "b").write_text('Y="2"\n')
    assert envfile.read(tmp_path / "a", tmp_path / "gone", tmp_path / "b") == {"X": "1", "Y": "2"}
