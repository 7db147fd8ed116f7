"""An OpenAI-compatible endpoint: where a request goes, how it is signed, and what a refusal of it says."""

import os
from typing import Any

import httpx

from judgecert_client.connection import address
from judgecert_client.scoring.faults import complaint_in

PATH = "/chat/completions"
SIGNED_TOKEN = "eyJ"  # How every JSON web token begins, and so those of Microsoft Entra.


class Endpoint:
    def __init__(self, base_url: str | None, api_key: str | None, deployment: str | None, timeout: float) -> None:
        if api_key is None and not base_url:  # The environment's key goes to the environment's address alone.
            api_key = os.environ.get("OPENAI_API_KEY")
        self._key, self.deployment = (api_key or "").strip(), deployment
        base, mark, query = address(base_url, "OPENAI_BASE_URL").partition("?")
        self.url = httpx.URL(f"{base.rstrip('/').removesuffix(PATH)}{PATH}{mark}{query}")
        # The TLS context is slow to make, and unlike a connection it may be shared by processes and event loops.
        self.options: dict[str, Any] = {"headers": self._headers(), "timeout": timeout}
        self.options["verify"] = httpx.create_ssl_context()

    def routed(self, request: dict[str, Any]) -> dict[str, Any]:
        """Address a request to the deployment, if there is one. The reply still names the model that served."""
        return request | {"model": self.deployment} if self.deployment else request

    def raise_for_status(self, reply: httpx.Response) -> None:
        """Raise an error in the endpoint's own words. httpx's would hold the address, which may hold a password."""
        if not reply.is_success:
            message = f"The endpoint answered {reply.status_code} {reply.reason_phrase}. {complaint_in(reply)}".strip()
            message = " ".join("[key]" if word.strip("\"'.,") == self._key else word for word in message.split())
            raise httpx.HTTPStatusError(message, request=reply.request, response=reply)

    def _headers(self) -> dict[str, str]:
        if not self._key:
            return {}
        # Azure's dated API takes a key in a header of its own, and only a token as a bearer.
        is_azure_key = "api-version" in self.url.params and not self._key.startswith(SIGNED_TOKEN)
        return {"Authorization": f"Bearer {self._key}"} | ({"api-key": self._key} if is_azure_key else {})
