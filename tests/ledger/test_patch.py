import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from agentctl.ledger.editing.patch import merged, patched
from agentctl.ledger.reading.document import read

CASES = {
    "a value": ("a:  1   # é🦊\nb:  x   # why\n", {"b": "y"}, "a:  1   # é🦊\nb:  y   # why\n"),
    "the same value": ("a: 'x'\n", {"a": "x"}, "a: 'x'\n"),
    "an empty value": ("a: # why\n", {"a": "x"}, "a: x # why\n"),
    "no final break": ("a: x", {"b": True}, "a: x\nb: true"),
    "text that looks like more": ("a: x\n", {"a": "no", "b": "c: #d"}, 'a: "no"\nb: "c: #d"\n'),
    "a first entry": ("a: {}  # why\nb: x\n", {"a": {"c": {"d": "e"}}}, "a:  # why\n  c:\n    d: e\nb: x\n"),
    "odd indentation": (
        "a:\n   b:\n        c: x\n        # of b\n\n# of d\nd: x\n",
        {"a": {"e": {"c": "y"}}},
        "a:\n   b:\n        c: x\n        # of b\n   e:\n        c: y\n\n# of d\nd: x\n",
    ),
    "a removal": ("a:\n  b:\n    c: x\n  # of d\n  d: x\n", {"a": {"b": None}}, "a:\n  # of d\n  d: x\n"),
    "the last entry": ("a: # why\n  b: x\nc: x\n", {"a": {"b": None}}, "a: {} # why\nc: x\n"),
    "after a | scalar": (
        "a:\n  b: |\n    x\n\nc: x\n",
        {"a": {"d": "x"}},
        "a:\n  b: |\n    x\n  d: x\n\nc: x\n",
    ),
    "brackets": ("a: {b: x, c: x, d: x}\n", {"a": {"b": None, "d": None, "e": "x"}}, "a: {c: x, e: x}\n"),
    "a block list": ("a:\n- b # why\n- c\n", {"a": ["b", "d"]}, "a:\n- b # why\n- d\n"),
    "a list in brackets": ("a: [b,  c]\n", {"a": ["b", "c", "d"]}, "a: [b, c, d]\n"),
    "a value's quotes": ("a: 'x'\n", {"a": "y"}, "a: 'y'\n"),
    "spellings in brackets": (
        "x: &x {}\na: {<<: *x, b: True, c: 007}\n",
        {"a": {"d": ["e"]}},
        "x: &x {}\na: {<<: *x, b: True, c: 007, d: [e]}\n",
    ),
    "a heading goes with its entry": (
        "a:\n  b: x\n\n  # of c\n  # and more\n  c:\n    e: x\n\n  # of d\n  d: x\n",
        {"a": {"c": None}},
        "a:\n  b: x\n\n  # of d\n  d: x\n",
    ),
    "the file's heading stays": ("a: x\nb: x\n", {"a": None}, "b: x\n"),
    "out of a list of lines": (
        "a: [\n  a,  # why a\n  # of b\n  b,  # why b\n  c,  # why c\n]\n",
        {"a": ["a", "c"]},
        "a: [\n  a,  # why a\n  c,  # why c\n]\n",
    ),
    "the end of a list of lines": (
        "a: [\n  a,  # why a\n  b  # why b\n]\n",
        {"a": ["a"]},
        "a: [\n  a,  # why a\n]\n",
    ),
    "the end of a hanging list": (
        "a: [a,  # why a\n    b]  # why b\n",
        {"a": ["a"]},
        "a: [a,  # why a\n    ]\n",
    ),
    "into a list of lines": (
        "a: [\n  a,  # why a\n]\n",
        {"a": ["a", "b"]},
        "a: [\n  a,  # why a\n  b,\n]\n",
    ),
    "into a hanging list": (
        "a: [a,\n    b]  # why b\n",
        {"a": ["a", "b", "c"]},
        "a: [a,\n    b,  # why b\n    c]\n",
    ),
    "a file of comments": ("", {"a": {"b": ["x"]}}, "a:\n  b: [x]\n"),
    "an alias": ("a: &a {b: x}\nc: *a\n", {"c": {"b": "z"}}, "a: &a {b: x}\nc: {<<: *a, b: z}\n"),
}


@pytest.mark.parametrize(("before", "patch", "after"), CASES.values(), ids=CASES)
@pytest.mark.parametrize(("mark", "newline"), [("", "\n"), ("\ufeff", "\r\n")], ids=["unix", "windows"])
def test_only_the_changes_own_text_changes(before, patch, after, mark, newline):
    before, after = (f"{mark}# top\n{text}".replace("\n", newline) for text in (before, after))
    assert patched(before, read(before)[0], patch) == after


KEYS = st.sampled_from("abcd")
TEXTS = st.text(max_size=6) | st.sampled_from(["x", "null", "1", "a: b", "http://a:1/b", "-", "a,b"])
LISTS = st.lists(st.sampled_from("wxyz"), unique=True).map(sorted)
TREES = st.recursive(TEXTS | LISTS, lambda inner: st.dictionaries(KEYS, inner, max_size=3), max_leaves=8)
PATCHES = st.recursive(TEXTS | LISTS | st.none(), lambda inner: st.dictionaries(KEYS, inner), max_leaves=5)


@given(
    st.dictionaries(KEYS, TREES),
    st.dictionaries(KEYS, PATCHES),
    st.sampled_from([False, None, True]),
    st.integers(2, 7),
    st.sampled_from(["\n", "\r\n"]),
)
def test_any_patch_gives_the_merged_values(tree, patch, flow, indent, newline):
    style = {"default_flow_style": flow, "indent": indent, "line_break": newline, "width": 20}
    text = yaml.safe_dump({"version": "1", "zone": tree}, **style)
    root, _ = read(text)
    after, faults = read(patched(text, root, {"zone": patch}))
    assert (after.value, faults) == (merged(root.value, {"zone": patch}), [])


LAYOUTS = [
    ("a:\n", "  - {} ", ""),
    ("a: [\n", "  {}, ", "]\n"),
    ("a: {\n", "  {}: x, ", "}\n"),
    ("a:\n", "  {}: x ", ""),
]


@given(st.sampled_from(LAYOUTS), st.sets(st.sampled_from("pqrs"), min_size=1), st.booleans())
def test_each_comment_stays_with_its_entry(layout, kept, added):
    def written(names):
        entries = (f"  # about {name}\n{entry.format(name)} # why {name}\n" for name in names)
        return "".join([opening, *entries, closing])

    opening, entry, closing = layout
    before, names = written("pqrs"), [*sorted(kept), *"t" * added]
    patch = dict.fromkeys("pqrs") | dict.fromkeys(names, "x") if ":" in entry else names
    after = patched(before, read(before)[0], {"a": patch})
    assert after.replace(f"{entry.format('t').rstrip()}\n", "") == written(sorted(kept))
    assert list(read(after)[0].value["a"]) == names
