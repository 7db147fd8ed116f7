"""Logging in, setting a password, and the first user."""

from typing import Any

from django import forms
from django.conf import settings
from django.contrib.auth import login
from django.contrib.auth.forms import AuthenticationForm
from django.contrib.auth.password_validation import validate_password
from django.contrib.auth.views import LoginView, PasswordResetConfirmView
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse_lazy

from core.accounts import links, users
from core.errors import Refusal
from core.models import User
from judgecert.web.base import refused
from judgecert.web.forms import ActForm, Answers

PASSWORD_BACKEND = "django.contrib.auth.backends.ModelBackend"


class LoginForm(AuthenticationForm):
    def clean_username(self) -> str:
        """Give one spelling for every way of typing a name, so that wrong passwords are counted together too."""
        user = users.user_named(self.cleaned_data["username"])
        return user.name if user else users.folded(self.cleaned_data["username"])


class Login(LoginView):
    form_class = LoginForm
    template_name = "accounts/login.html"

    def get_context_data(self, **context: Any) -> dict[str, Any]:
        return super().get_context_data(sso=bool(settings.OIDC_ISSUER), empty=not User.objects.exists(), **context)


class SetPassword(PasswordResetConfirmView):
    template_name = "accounts/set_password.html"
    token_generator = links.password_tokens
    post_reset_login = True
    post_reset_login_backend = PASSWORD_BACKEND
    success_url = reverse_lazy("overview")


class FirstUserForm(ActForm):
    enter_sends = True
    name = forms.CharField(
        widget=forms.TextInput({"autocomplete": "username", "autocapitalize": "none", "autofocus": True})
    )
    password = forms.CharField(
        label="Password, of 10 characters or more",
        strip=False,
        validators=[validate_password],
        widget=forms.PasswordInput({"autocomplete": "new-password", "minlength": 10}),
    )


def first_user(request: HttpRequest, token: str) -> HttpResponse:
    def act(said: Answers) -> HttpResponse:
        login(request, links.create_first_user(token, name=said["name"], password=said["password"]), PASSWORD_BACKEND)
        return redirect("overview")

    try:
        links.check_first_user_link(token)
    except Refusal as refusal:
        return refused(request, refusal.status, refusal.code, refusal.detail)
    form = FirstUserForm(request)
    return form.attempt(act) or form.page("accounts/first_user.html", {})
