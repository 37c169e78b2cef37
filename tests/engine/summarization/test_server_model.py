import socket
from math import log

import pytest

from minutary_engine.errors import MinutaryError
from minutary_engine.summarization.language_model import Prompt, Reply
from minutary_engine.summarization.server_config import ServerConfig
from minutary_engine.summarization.server_model import ServerLanguageModel
from support.llm_server import build_completion, run_llm_server

PROMPT = Prompt("Write minutes.", "1. Ann agreed.", max_reply_tokens=50)


@pytest.fixture
def server():
    with run_llm_server() as server:
        yield server


@pytest.fixture
def model(server):
    return ServerLanguageModel(ServerConfig(server.address, "small"))


def build_logprobs(*probabilities_by_token):
    """Each argument has the alternatives of one token, the chosen one first."""
    content = []
    for probabilities in probabilities_by_token:
        alternatives = [{"token": token, "logprob": log(probability)} for token, probability in probabilities.items()]
        content.append({**alternatives[0], "top_logprobs": alternatives})
    return {"content": content}


def test_generate_replies_sends_prompt_and_keeps_numbered_lines(server, model):
    assert model.generate_replies([PROMPT]) == [Reply("1. Ann agreed.")]
    [request] = server.requests
    messages = [{"role": "system", "content": "Write minutes."}, {"role": "user", "content": "1. Ann agreed."}]
    assert request.body == {"model": "small", "messages": messages, "max_tokens": 50, "temperature": 0}


@pytest.mark.parametrize(
    "content", ["<think>Hm.\nNo.</think>\n\nAgreed.", "Hm.</think>Agreed.", "Agreed.<think>Or perhaps", "Agreed."]
)
def test_generate_replies_removes_reasoning(server, model, content):
    server.respond = lambda request: build_completion(content)
    assert model.generate_replies([PROMPT]) == [Reply("Agreed.")]


def test_generate_replies_reports_truncation(server, model):
    server.respond = lambda request: build_completion("Ann will", "length")
    assert model.generate_replies([PROMPT]) == [Reply("Ann will", is_truncated=True)]


@pytest.mark.parametrize("fields", [{"content": "<think>Ann may"}, {"content": None, "reasoning": "Ann may"}])
def test_token_limit_rises_once_model_is_seen_to_reason(server, model, fields):
    def build_response(request):
        if request.body["max_tokens"] < 1000:
            return build_completion(finish_reason="length", **fields)
        return build_completion("<think>Ann may agree.</think>Agreed.")

    server.respond = build_response
    assert model.generate_replies([PROMPT, PROMPT]) == [Reply("Agreed.")] * 2
    assert [request.body["max_tokens"] for request in server.requests] == [50, 4146, 4146]


@pytest.mark.parametrize("finish_reason", ["length", "stop"])
def test_reasoning_without_answer_is_an_error(server, model, finish_reason):
    server.respond = lambda request: build_completion("<think>Ann will resign", finish_reason)
    with pytest.raises(MinutaryError, match="no answer after its reasoning"):
        model.generate_replies([PROMPT])


def test_yes_probability_comes_from_logprobs_of_first_word(server, model):
    logprobs = build_logprobs({"**": 1}, {"Yes": 0.5, " yes": 0.1, "No": 0.2, "Not": 0.2})
    server.respond = lambda request: build_completion("**Yes**", logprobs=logprobs)
    assert model.estimate_yes_probabilities([PROMPT]) == [pytest.approx(0.75)]


@pytest.mark.parametrize(
    ("content", "expected"),
    [("**Yes**, it does.", 1), ("Ja", 1), ("是的", 1), ("No.", 0), ("Yesterday", 0), ("<think>Yes</think>No", 0)],
)
def test_yes_probability_without_logprobs_comes_from_reply(server, model, content, expected):
    server.respond = lambda request: build_completion(content)
    assert model.estimate_yes_probabilities([PROMPT]) == [expected]


def test_rejected_parameters_are_not_sent_again(server, model):
    def build_response(request):
        for name in ("max_tokens", "temperature", "logprobs"):
            if name in request.body:
                return 400, {"error": {"message": f"{name} is not supported"}}
        return build_completion("Yes")

    server.respond = build_response
    assert model.estimate_yes_probabilities([PROMPT, PROMPT]) == [1, 1]
    assert len(server.requests) == 5
    assert server.requests[-1].body["max_completion_tokens"] == 50


@pytest.mark.parametrize(("api_key", "expected"), [("secret", "Bearer secret"), ("", None)])
def test_only_configured_api_key_is_sent(server, monkeypatch, api_key, expected):
    for name in ("OPENAI_API_KEY", "OPENAI_ORG_ID", "OPENAI_PROJECT_ID"):
        monkeypatch.setenv(name, "of-another-service")
    ServerLanguageModel(ServerConfig(server.address, "small", api_key)).generate_replies([PROMPT])
    [request] = server.requests
    assert request.headers.get("authorization") == expected
    assert "of-another-service" not in request.headers.values()


@pytest.mark.parametrize(
    ("path", "served_prefix"), [("/api/v4/", "/api/v4"), ("/v1", "/v1"), ("", ""), ("", "/v1"), ("/", "/v1")]
)
def test_address_is_used_as_given_and_bare_host_falls_back_to_v1(server, path, served_prefix):
    served_path = f"{served_prefix}/chat/completions"
    server.respond = lambda request: build_completion("Here.") if request.path == served_path else (404, {})
    model = ServerLanguageModel(ServerConfig(server.origin + path, "small"))
    assert model.generate_replies([PROMPT]) == [Reply("Here.")]


def test_request_ignores_proxy_and_redirect(server, monkeypatch):
    server.respond = lambda request: (307, {})
    with run_llm_server() as proxy:
        for name in ("HTTP_PROXY", "http_proxy", "ALL_PROXY"):
            monkeypatch.setenv(name, proxy.origin)
        for name in ("NO_PROXY", "no_proxy"):
            monkeypatch.delenv(name, raising=False)
        with pytest.raises(MinutaryError, match="answered 307"):
            ServerLanguageModel(ServerConfig(server.address, "small")).generate_replies([PROMPT])
    assert proxy.requests == []
    assert [request.path for request in server.requests] == ["/v1/chat/completions"]


@pytest.mark.parametrize(
    ("response", "expected_message"),
    [
        ((401, {}), "needs a valid API key"),
        ((404, {"error": "no such model"}), "answered 404.*no such model"),
        ((400, {"error": "the context is too short"}), "answered 400.*too short"),
        ((200, {"choices": []}), "does not answer as"),
        ((200, "Welcome"), "does not answer as"),
    ],
)
def test_server_failure_is_reported(server, model, response, expected_message):
    server.respond = lambda request: response
    with pytest.raises(MinutaryError, match=expected_message):
        model.generate_replies([PROMPT])


def test_unreachable_server_is_reported(monkeypatch):
    monkeypatch.setattr("time.sleep", lambda seconds: None)  # The client waits between its attempts.
    with socket.socket() as closed_port:
        closed_port.bind(("127.0.0.1", 0))
        model = ServerLanguageModel(ServerConfig(f"http://127.0.0.1:{closed_port.getsockname()[1]}/v1", "small"))
        with pytest.raises(MinutaryError, match="cannot be reached"):
            model.generate_replies([PROMPT])


@pytest.mark.parametrize("address", ["localhost:11434", "http://localhost:port"])
def test_malformed_address_is_reported(address):
    with pytest.raises(MinutaryError, match="needs an address such as"):
        ServerLanguageModel(ServerConfig(address, "small", allow_remote=True))


def test_remote_model_needs_consent(server):
    with pytest.raises(MinutaryError, match="Nothing was sent"):
        ServerLanguageModel(ServerConfig(server.address, "glm-4.6:cloud"))


@pytest.mark.parametrize(
    ("address", "model_name", "expected"),
    [
        ("http://localhost:1/v1", "qwen3:8b", False),
        ("http://[::1]", "cloudy:latest", False),
        ("http://127.0.0.1", "glm-4.6:cloud", True),
        ("http://localhost", "gpt-oss:120b-Cloud", True),
        ("http://localhost.example", "qwen3", True),
        ("http://localhost@example", "qwen3", True),
    ],
)
def test_is_remote(address, model_name, expected):
    assert ServerConfig(address, model_name).is_remote == expected
