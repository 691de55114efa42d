import json

from agentctl.guards.results.masking import map_texts, mask, with_marker
from tests.guards.corpus import github_token


def marked(result, *more):
    spans = dict(mask(result, *more).changes)
    return map_texts(result, lambda _, text: with_marker(text, spans.get(text, ())))


def test_every_copy_is_masked_and_the_shape_stays(scanner):
    key = github_token()
    text = f"PORT=1\r\nTOKEN={key}\r\n"
    result = {
        "content": [{"type": "text", "text": text}],
        "details": {"raw": [text], "code": 0, "more": None},
    }
    masked = mask(result, scanner)
    assert marked(result, scanner) == json.loads(json.dumps(result).replace(key, "{{REDACTED}}"))
    assert [finding.value for finding in masked.findings] == [key]


def test_a_private_key_keeps_its_number_of_lines(scanner):
    kind = "PRIVATE KEY"
    body = [github_token()[4:] + github_token()[4:32] for _ in range(3)]
    text = "\n".join(["before", f"-----BEGIN {kind}-----", *body, f"-----END {kind}-----", "after"])
    assert marked(text, scanner).split("\n") == ["before", *["{{REDACTED}}"] * 5, "after"]


def test_a_value_found_by_its_name_is_masked_where_it_stands_bare(scanner):
    result = {"out": "DB_PASS=plum-Otter-71", "err": "tried plum-Otter-71 twice"}
    assert marked(result, scanner) == {"out": "DB_PASS={{REDACTED}}", "err": "tried {{REDACTED}} twice"}


def test_a_password_that_is_a_plain_word_does_not_take_that_word_with_it(scanner):
    assert marked("DB_PASSWORD=postgres\nIMAGE=postgres", scanner, ".env").endswith("IMAGE=postgres")


def test_a_field_name_marks_its_value(scanner):
    result = {"password": "plum-Otter-71", "nextPageToken": "CiAKGjBpNDd2Nmp2Zml2cXRw"}
    assert marked(result, scanner) == {**result, "password": "{{REDACTED}}"}


def test_a_config_file_is_masked_to_the_end_of_the_line(scanner):
    assert marked("DB_PASSWORD=two words 9\nA=1", scanner, "/srv/.env") == "DB_PASSWORD={{REDACTED}}\nA=1"


def test_personal_data_images_and_markers_stay(scanner):
    image = {"type": "image", "data": f"iVBORw0KGgo/{github_token()}/A"}
    result = [image, "mira@tolland-post.ch", "API_KEY={{REDACTED}}"]
    assert mask(result, scanner) == ([], {}, [])
