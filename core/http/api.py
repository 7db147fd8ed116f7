"""The base of every route: who is calling, whether they may, and what they sent."""

from collections.abc import Callable, Sequence
from functools import wraps
from typing import Any, TypeVar

from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.http.response import HttpResponseBase
from drf_spectacular.authentication import TokenScheme
from drf_spectacular.utils import OpenApiParameter, extend_schema
from pydantic import BaseModel
from rest_framework import exceptions
from rest_framework.authentication import TokenAuthentication
from rest_framework.pagination import Cursor, CursorPagination
from rest_framework.renderers import JSONRenderer
from rest_framework.request import Request
from rest_framework.views import APIView

from core import limits
from core.accounts.access import require
from core.accounts.roles import Role
from core.accounts.tokens import TokenScope, bearer_of
from core.http.bodies import json_body
from core.http.problems import PROBLEM, Problem, problem_for
from core.http.throttle import throttle
from core.models import User
from core.validation import validated

T = TypeVar("T")


class Bearer(TokenAuthentication):
    keyword = "Bearer"

    def authenticate(self, request: HttpRequest) -> tuple[User, TokenScope]:
        scheme, *words = request.META.get("HTTP_AUTHORIZATION", "").split() or [""]
        if scheme.lower() != "bearer":
            raise exceptions.NotAuthenticated("Send a token: Authorization: Bearer TOKEN.")
        if len(words) != 1:
            raise exceptions.AuthenticationFailed("Send one token, with no spaces in it: Authorization: Bearer TOKEN.")
        if (bearer := bearer_of(words[0])) is None:
            raise exceptions.AuthenticationFailed("The token is unknown, expired or revoked.")
        throttle.admit(bearer[1].token_id)
        return bearer


class BearerScheme(TokenScheme):
    target_class = "core.http.api.Bearer"
    name = "bearer"
    priority = 1


class Route(APIView):
    """Each method is declared with `operation`, which names the roles that may call it."""

    authentication_classes = [Bearer]
    permission_classes = []
    renderer_classes = [JSONRenderer]
    http_method_names = ["get", "head", "post", "delete"]
    user: User
    token_scope: TokenScope

    def dispatch(self, request: HttpRequest, *args: Any, **path: Any) -> HttpResponseBase:
        """In place of REST framework's own, whose negotiation, versions and parsers no route uses, and all wait for."""
        method, allowed = str(request.method), self.allowed_methods
        try:
            self.user, self.token_scope = Bearer().authenticate(request)
            if method not in allowed:
                raise exceptions.MethodNotAllowed(method)
            handler = getattr(self, method.lower())
            require(self.user, getattr(handler, "roles", ()))
            response: HttpResponseBase = handler(request, **path)
        except Exception as error:
            response = self.handle_exception(error)
        response["Allow"] = ", ".join(allowed)
        return response

    def handle_exception(self, exc: Exception) -> Any:
        return problem_for(exc)

    def page(self, rows: QuerySet[Any], ordering: str) -> tuple[list[Any], str | None]:
        """One page of `rows`, and the address of the next."""
        pager = CursorPagination()
        pager.ordering, pager.page_size, pager.max_page_size = ordering, 100, 1000
        pager.page_size_query_param = "limit"
        try:
            return list(pager.paginate_queryset(rows, Request(self.request)) or ()), pager.get_next_link()
        except (ValueError, OverflowError):
            raise exceptions.NotFound("Invalid cursor") from None

    def page_with_texts(
        self, rows: QuerySet[Any], ordering: str, text_of: Callable[[Any], str]
    ) -> tuple[list[tuple[Any, str]], str | None]:
        """As `page`, with each row's text. Where those are long the page ends early, so that it fits in memory."""
        page, following = self.page(rows, ordering)
        read: list[tuple[Any, str]] = []
        length = 0
        for row in page:
            if length > limits.PAGE_CHARACTERS:
                return read, self._page_after(getattr(read[-1][0], ordering))
            read.append((row, text := text_of(row)))
            length += len(text)
        return read, following

    def _page_after(self, position: Any) -> str:
        pager = CursorPagination()
        pager.base_url = self.request.build_absolute_uri()
        return pager.encode_cursor(Cursor(offset=0, reverse=False, position=position))


class Paging(BaseModel):
    cursor: str = ""
    limit: int = 100


def operation(
    *roles: Role,
    name: str,
    reply: Any,
    body: type[BaseModel] | None = None,
    query: type[BaseModel] | None = None,
    documented_body: Any = None,
    also: Sequence[int] = (),
    checks_token_scope: bool = False,
) -> Callable[[Callable[..., Any]], Callable[..., HttpResponseBase]]:
    """Declare a route's method: its roles, what it parses into `body` and `query`, and its schema.

    The method returns a `reply` model, None for 204, or a response of its own. `documented_body`
    describes a body that the method checks in its own way; `also` lists statuses with no body.
    A token that is limited to surfaces is refused unless the path names one of them, or the
    method `checks_token_scope` itself.
    """

    def declare(method: Callable[..., Any]) -> Callable[..., HttpResponseBase]:
        @wraps(method)
        def handler(view: Route, request: HttpRequest, **path: Any) -> HttpResponseBase:
            if not checks_token_scope:
                view.token_scope.require(path.get("surface", ""))
            if body:
                path["body"] = validated(body, json_body(request))
            if query:
                path["query"] = validated(query, request.GET.dict())
            result = method(view, request, **path)
            if isinstance(result, BaseModel):
                return HttpResponse(result.model_dump_json(), content_type="application/json")
            return _no_content() if result is None else result

        handler.roles = roles  # type: ignore[attr-defined]
        replies = reply if isinstance(reply, dict) else {200: reply}
        return extend_schema(
            operation_id=name,
            description=f"{method.__doc__} Roles: {', '.join(roles)}.",
            request=documented_body or body,
            parameters=_parameters(query) if query else None,
            responses={**replies, **dict.fromkeys(also), ("default", PROBLEM): Problem},
        )(handler)

    return declare


def _no_content() -> HttpResponse:
    response = HttpResponse(status=204)
    del response["Content-Type"]
    return response


def _parameters(query: type[BaseModel]) -> list[OpenApiParameter]:
    properties = query.model_json_schema()["properties"]
    # A query string has no null, so an optional parameter is described by its first type.
    return [OpenApiParameter(name, schema.get("anyOf", [schema])[0]) for name, schema in properties.items()]
