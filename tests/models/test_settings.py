from pathlib import Path

import pytest

from szgen_lab import InputError
from szgen_lab.models import Model, find_model, model_names

URL = "http://127.0.0.1:1/v1"
KEY = "sk-fixture-0123456789abcdef"
SETTINGS = f"""\
coder:
  served_as: vendor/coder:7b
  base_url: {URL}
  input_usd_per_million: 1.25
  output_usd_per_million: 1e1
  request: {{temperature: 0.5}}
"""


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("szgen-models.yaml", SETTINGS),
        ("szgen-models.yml", SETTINGS),
        ("szgen-models.yaml", SETTINGS.replace("0.5", "5e-1")),
        ("szgen-models.yaml", "\ufeff" + SETTINGS.replace("\n", "\r\n")),
        ("szgen-models.yaml", SETTINGS.replace("base_url", "Base-URL").replace("1.25", '"1.25"')),
        ("szgen-models.yaml", SETTINGS.replace("/v1", "/v1/chat/completions/") + "  timeout_s:\n"),
    ],
)
def test_settings_as_people_write_them(name, text):
    Path(name).write_bytes(text.encode())
    expected = Model("coder", "vendor/coder:7b", URL, "OPENAI_API_KEY", 1.25, 10, request={"temperature": 0.5})
    assert find_model("Coder") == expected


def test_the_variable_names_another_file(monkeypatch):
    monkeypatch.setenv("SZGEN_MODELS", "other.yaml")
    with pytest.raises(InputError, match=r"other\.yaml"):
        model_names()
    Path("other.yaml").write_text(SETTINGS + "bare:\n")
    assert model_names() == ["coder", "bare"]


def test_the_option_beats_the_file_which_beats_the_environment(monkeypatch):
    Path("szgen-models.yaml").write_text(SETTINGS)
    monkeypatch.setenv("OPENAI_BASE_URL", URL + "/environment")
    urls = [find_model(*asked).base_url for asked in (("coder", URL + "/option"), ("coder",), ("any",))]
    assert urls == [URL + "/option", URL, URL + "/environment"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("- m", "must map"),
        ("m: {base_ulr: x}", "Did you mean 'base_url'"),
        ("m: {timeout_s: 1, timeout-s: 2}", "two spellings"),
        ("m:\nm:\n", "given twice"),
        *((f"m:\n  input_usd_per_million: {price}", "plain number") for price in ("1,25", "$2", "-1", ".nan", "yes")),
        ("m: {timeout_s: 0}", "above 0"),
        ("m: {retries: 1.5}", "whole number"),
        ("m: {served_as: 4.10}", "in quotes"),
        ("m: {request: hot}", "must be a mapping"),
        ("m: {request: {messages: []}}", "may not set messages"),
        ("m: {request: {n: 3}}", "may not set n"),
        ("m: {request: {since: 2026-01-01}}", "JSON"),
        ("m: {api_key_env: SZGEN_OTHER_KEY}", "SZGEN_OTHER_KEY is not set"),
        (f"m: {{api_key_env: {KEY}}}", "never the key"),
        (f"m: {{api_key: {KEY}}}", "Did you mean 'api_key_env'"),
        (f"m:\n  base_url: x\n api_key: {KEY}", "line 3"),
    ],
)
def test_bad_settings_are_refused_without_quoting_a_key(text, message):
    Path("szgen-models.yaml").write_text(text)
    with pytest.raises(InputError, match=message) as refusal:
        find_model("m", URL)
    assert KEY[:12] not in str(refusal.value)


@pytest.mark.parametrize("url", ["localhost:1/v1", "http://", "http://[::1/v1", "http://localhost:port/v1", " "])
def test_a_bad_url_is_refused(url):
    with pytest.raises(InputError, match="base URL must have the form"):
        find_model("m", url)


@pytest.mark.parametrize(
    ("name", "key", "message"),
    [
        (None, KEY, "--model"),
        ("m", "", "OPENAI_API_KEY is not set"),
        ("m", f"“{KEY}”", "ASCII"),
        ("m", "a\nb", "break"),
    ],
)
def test_a_call_needs_a_name_and_a_usable_key(name, key, message, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", key)
    with pytest.raises(InputError, match=message):
        find_model(name)
