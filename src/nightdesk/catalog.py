"""The providers that Nightdesk knows. A new one is an entry in `PROVIDERS`, with a function that makes its client.

Flags, settings and the masking of keys all follow this table. Each function imports its own SDK, because that takes
a second or more and `--help` reads this file.
"""

import re
from decimal import Decimal
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from nightdesk.errors import InputError
from nightdesk.listing import CONNECT_SECONDS, ERRAND_SECONDS, Client, Extra, Listing, Route, Variables, family_of

LOCAL_MODEL = "HuggingFaceTB/SmolLM2-1.7B-Instruct"
SERVER_URL, SERVER_KEY = "MODEL_SERVER_URL", "MODEL_SERVER_KEY"
SERVER_HEADERS = {"host", "accept", "content-type", "content-length", "user-agent", "anthropic-version"}


def _claude_client(kind: Any, foreign_errors: dict[type[Exception], str] | None = None, **login: Any) -> Client:
    """`kind` is one of the anthropic SDK's client classes. The guards own all retries."""
    import httpx2

    sdk = kind(**login, max_retries=0, timeout=httpx2.Timeout(ERRAND_SECONDS, connect=CONNECT_SECONDS))
    return Client(sdk, sdk.close, foreign_errors or {})


def _gemini_client(
    base_url: str | None, version: str, foreign_errors: dict[type[Exception], str] | None = None, **login: Any
) -> Client:
    import httpx2
    from google.genai import Client as Genai
    from google.genai.types import HttpOptions, HttpRetryOptions

    async def limit_time(request: httpx2.Request) -> None:
        """The SDK's own timeout is one figure for connecting and reading, and the server takes it as a total too."""
        seconds = None if request.url.path.endswith(":streamGenerateContent") else ERRAND_SECONDS
        request.extensions["timeout"] = httpx2.Timeout(seconds, connect=CONNECT_SECONDS).as_dict()

    # With a client of ours, the SDK does not switch to aiohttp, and other errors, when that is installed.
    http = httpx2.AsyncClient(
        limits=httpx2.Limits(max_connections=None), follow_redirects=True, event_hooks={"request": [limit_time]}
    )
    options = HttpOptions(
        base_url=base_url, api_version=version, retry_options=HttpRetryOptions(attempts=1), httpx_async_client=http
    )
    return Client(Genai(**login, http_options=options), http.aclose, foreign_errors or {})


def _anthropic(variables: Variables) -> Client:
    from anthropic import AsyncAnthropic

    key, address = variables["ANTHROPIC_API_KEY"], variables.get("ANTHROPIC_BASE_URL")
    return _claude_client(AsyncAnthropic, api_key=key, base_url=address)


def _gemini(variables: Variables) -> Client:
    key = variables.get("GEMINI_API_KEY") or variables["GOOGLE_API_KEY"]
    # Version v1beta has all that v1 has, and the preview models and aliases too.
    return _gemini_client(variables.get("GOOGLE_GEMINI_BASE_URL"), "v1beta", api_key=key, enterprise=False)


def _bedrock(variables: Variables) -> Client:
    from anthropic import AsyncAnthropicBedrock
    from botocore.eventstream import ParserError
    from botocore.exceptions import BotoCoreError, ClientError

    return _claude_client(
        AsyncAnthropicBedrock,
        {BotoCoreError: "bad_key", ClientError: "bad_key", ParserError: "unfinished_stream"},
        aws_region=variables["AWS_REGION"],
        base_url=variables.get("ANTHROPIC_BEDROCK_BASE_URL"),
        **_aws_login(variables),
    )


def _aws_login(variables: Variables) -> dict[str, str | None]:
    import boto3
    from botocore.exceptions import BotoCoreError, ClientError

    if key := variables.get("AWS_BEARER_TOKEN_BEDROCK"):
        return {"api_key": key}
    if key_id := variables.get("AWS_ACCESS_KEY_ID"):
        if not (secret := variables.get("AWS_SECRET_ACCESS_KEY")):
            raise InputError("AWS_ACCESS_KEY_ID is set, and needs AWS_SECRET_ACCESS_KEY beside it")
        token = variables.get("AWS_SESSION_TOKEN")
        return {"aws_access_key": key_id, "aws_secret_key": secret, "aws_session_token": token}
    profile = variables["AWS_PROFILE"]
    try:
        if boto3.Session(profile_name=profile).get_credentials() is None:
            raise InputError(f"AWS_PROFILE: the profile {profile} has no credentials")
    except (BotoCoreError, ClientError) as error:
        raise InputError(f"AWS_PROFILE: {error}") from None
    return {"aws_profile": profile}


def _claude_on_vertex(variables: Variables) -> Client:
    from anthropic import AsyncAnthropicVertex

    return _claude_client(
        AsyncAnthropicVertex,
        _google_errors(),
        credentials=_google_login(variables),
        project_id=variables["GOOGLE_CLOUD_PROJECT"],
        region=_google_location(variables),
        base_url=variables.get("ANTHROPIC_VERTEX_BASE_URL"),
    )


def _gemini_on_vertex(variables: Variables) -> Client:
    return _gemini_client(
        variables.get("GOOGLE_VERTEX_BASE_URL"),
        "v1beta1",
        _google_errors(),
        enterprise=True,
        credentials=_google_login(variables),
        project=variables["GOOGLE_CLOUD_PROJECT"],
        location=_google_location(variables),
    )


def _google_login(variables: Variables) -> Any:
    from google.auth import exceptions, load_credentials_from_file
    from google.oauth2.credentials import Credentials

    if token := variables.get("GOOGLE_OAUTH_ACCESS_TOKEN"):
        return Credentials(token)  # type: ignore[no-untyped-call]
    file = Path(variables["GOOGLE_APPLICATION_CREDENTIALS"]).expanduser()
    try:
        return load_credentials_from_file(str(file), scopes=["https://www.googleapis.com/auth/cloud-platform"])[0]  # type: ignore[no-untyped-call]
    except (exceptions.GoogleAuthError, OSError) as error:
        raise InputError(f"GOOGLE_APPLICATION_CREDENTIALS: {error}") from None


def _google_location(variables: Variables) -> str:
    return variables.get("GOOGLE_CLOUD_LOCATION", "global")


def _google_errors() -> dict[type[Exception], str]:
    from google.auth.exceptions import GoogleAuthError, TransportError

    return {TransportError: "connection", GoogleAuthError: "bad_key"}


def _model_server(variables: Variables) -> Client:
    key = variables.get(SERVER_KEY, "none")
    return _gateway(server_address(variables), {"authorization": f"Bearer {key}"}, use_proxy=False)


def _gateway(address: str, login: dict[str, str], use_proxy: bool = True) -> Client:
    """A client for anyone but Anthropic who speaks the Messages API. `login` has the headers that carry their key."""
    import httpx2
    from anthropic import AsyncAnthropic

    async def send_only_its_own_key(request: httpx2.Request) -> None:
        """The SDK adds the headers in ANTHROPIC_CUSTOM_HEADERS to every request, and they may hold a real key."""
        for name in set(request.headers) - SERVER_HEADERS:
            del request.headers[name]
        request.headers.update(login)

    http = httpx2.AsyncClient(trust_env=use_proxy, event_hooks={"request": [send_only_its_own_key]})
    return _claude_client(AsyncAnthropic, api_key="replaced", base_url=address, http_client=http)


def server_address(variables: Variables) -> str:
    """Servers often print their address with /v1, which the SDK adds again."""
    return variables[SERVER_URL].rstrip("/").removesuffix("/v1")


PROVIDERS = {
    "anthropic": Listing(
        routes={"claude": Route(_anthropic, stops_on_hang_up=True, sends_pings=True)},
        models={"mid": "claude-sonnet-5-6", "cheap": "claude-haiku-5-5"},
        price_table="anthropic",
        key_names=("ANTHROPIC_API_KEY",),
        simulated={"ANTHROPIC_BASE_URL": "{url}"},
        chosen_by_key=True,
        has_batches=True,
        describes_models=True,
    ),
    "gemini": Listing(
        routes={"gemini": Route(_gemini)},
        models={"mid": "gemini-3.8-flash", "cheap": "gemini-3.5-flash-lite"},
        price_table="google",
        key_names=("GEMINI_API_KEY", "GOOGLE_API_KEY"),
        simulated={"GOOGLE_GEMINI_BASE_URL": "{url}"},
        chosen_by_key=True,
        model_id=lambda name: name.removeprefix("models/"),
        has_batches=True,
        has_flex=True,
        describes_models=True,
    ),
    "bedrock": Listing(
        routes={
            "claude": Route(
                _bedrock,
                # Bedrock counts only for a model itself, and not for one that is routed among regions.
                counting_id=lambda model: re.sub(r"^[\w-]+\.(?=anthropic\.)", "", model),
                without_schemas=("claude-fable-5", "claude-opus-4-1"),
            )
        },
        models={"mid": "global.anthropic.claude-sonnet-5-6", "cheap": "global.anthropic.claude-haiku-5-5"},
        price_table="aws",
        key_names=("AWS_BEARER_TOKEN_BEDROCK", "AWS_ACCESS_KEY_ID"),
        other_logins=("AWS_PROFILE",),
        other_secrets=("AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN"),
        needs=("AWS_REGION",),
        simulated={"AWS_REGION": "us-east-1", "ANTHROPIC_BEDROCK_BASE_URL": "{url}"},
        extra=Extra("bedrock", module="boto3"),
        model_id=lambda name: f"global.anthropic.{name}" if name.startswith("claude") else name,
    ),
    "vertex": Listing(
        routes={"gemini": Route(_gemini_on_vertex), "claude": Route(_claude_on_vertex)},
        models={"mid": "gemini-3.8-flash", "cheap": "gemini-3.5-flash-lite"},
        price_table="google",
        key_names=("GOOGLE_OAUTH_ACCESS_TOKEN",),
        other_logins=("GOOGLE_APPLICATION_CREDENTIALS",),
        needs=("GOOGLE_CLOUD_PROJECT",),
        simulated={
            "GOOGLE_CLOUD_PROJECT": "simulated",
            "GOOGLE_VERTEX_BASE_URL": "{url}",
            "ANTHROPIC_VERTEX_BASE_URL": "{url}/v1",
        },
        surcharge=lambda variables: Decimal(1) if _google_location(variables) == "global" else Decimal("1.1"),
    ),
    "server": Listing(
        routes={"claude": Route(_model_server, stops_on_hang_up=True)},
        models={},
        price_table=None,
        other_secrets=(SERVER_KEY,),
        needs=(SERVER_URL,),
        model_variable="MODEL_SERVER_MODEL",
        concurrency=1,
        slowest_speed=3,
    ),
    "local": Listing(
        routes={"claude": Route(_model_server, stops_on_hang_up=True)},
        models={"mid": LOCAL_MODEL, "cheap": LOCAL_MODEL},
        price_table=None,
        extra=Extra("local", module="xllamacpp"),
        in_process=True,
        concurrency=1,
        slowest_speed=3,
    ),
}

if TYPE_CHECKING:
    ProviderName = str
else:  # Flags, settings and Prefect's forms offer the names as choices.
    ProviderName = Literal[tuple(PROVIDERS)]


def maker_of(model: str) -> str | None:
    """The provider that a model's name points to."""
    return next((name for name, it in PROVIDERS.items() if it.chosen_by_key and family_of(model) in it.routes), None)


def provider_for(model: str, main: str) -> str:
    """A role's model is had from the main provider if that sells it, and otherwise from its maker."""
    listing = PROVIDERS[main]
    return main if listing.wire_for(model) and not listing.is_free else maker_of(model) or main
