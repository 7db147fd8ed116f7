"""Every setting comes from the environment; docs/operating.md lists the variables."""

import os
import secrets
from datetime import timedelta
from functools import partial
from importlib.metadata import version
from urllib.parse import urlsplit

from core.secret_files import read_or_create_secret
from judgecert import environment
from judgecert.bootstrap import APPS

HOME = environment.home()
SECRET_KEY = environment.secret("JUDGECERT_SECRET_KEY") or read_or_create_secret(
    HOME / "secret-key", lambda: secrets.token_urlsafe(50)
)
SIGNING_KEY_FILE = os.environ.get("JUDGECERT_SIGNING_KEY_FILE") or HOME / "signing-key"
DATABASES = {"default": environment.database(environment.secret("DATABASE_URL"), HOME)}
REDIS_URL = environment.broker(environment.secret("REDIS_URL"))

# `serve` notes its address, so that links printed by other commands point at it.
ADDRESS_FILE = HOME / "address"
PUBLIC_URL = environment.url("JUDGECERT_URL", os.environ.get("JUDGECERT_URL", ""), "http", "https").rstrip("/")
SITE_URL = PUBLIC_URL or (ADDRESS_FILE.read_text() if ADDRESS_FILE.exists() else "http://127.0.0.1:8000")
PROBE_PATHS = ("/healthz", "/readyz", "/metrics")  # Asked by IP address, over plain HTTP.
ALLOWED_HOSTS = ["localhost", "127.0.0.1", "[::1]", urlsplit(SITE_URL).hostname or ""]
CSRF_TRUSTED_ORIGINS = [PUBLIC_URL] if PUBLIC_URL else []
CSRF_FAILURE_VIEW = "judgecert.web.base.stale_token"
SESSION_COOKIE_NAME = "judgecert_session"
SESSION_COOKIE_AGE = 12 * 3600
if PUBLIC_URL.startswith("https:"):  # The production settings: a proxy in front ends TLS, and says so.
    SECURE_PROXY_SSL_HEADER = ("HTTP_X_FORWARDED_PROTO", "https")
    SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = SECURE_SSL_REDIRECT = True
    SECURE_REDIRECT_EXEMPT = [f"^{path[1:]}$" for path in PROBE_PATHS]
    SECURE_HSTS_SECONDS = 365 * 86_400
    SECURE_HSTS_INCLUDE_SUBDOMAINS = SECURE_HSTS_PRELOAD = True

TWO_PERSON = environment.switch("JUDGECERT_TWO_PERSON")
REQUESTS_PER_MINUTE = environment.number("JUDGECERT_REQUESTS_PER_MINUTE", 60_000)
WEBHOOK_SECRETS = environment.webhooks("JUDGECERT_WEBHOOK_URLS", "JUDGECERT_WEBHOOK_SECRET")
WEBHOOK_URLS = list(WEBHOOK_SECRETS)

INSTALLED_APPS = [
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.humanize",
    "django.contrib.messages",
    "django.contrib.sessions",
    "django.contrib.staticfiles",
    "axes",
    "django_htmx",
    "core",
    "judges",
    "certification",
    "grants",
    "telemetry",
    "judgecert.uploads",
]
MIDDLEWARE = [
    "django.middleware.security.SecurityMiddleware",
    "core.http.middleware.body_limit",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "core.http.middleware.content_security_policy",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "core.http.middleware.HostCheck",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "axes.middleware.AxesMiddleware",
]
ROOT_URLCONF = "judgecert.urls"
APPEND_SLASH = False
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [APPS / "templates"],
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
            ],
            "builtins": ["judgecert.web.filters", "django.contrib.humanize.templatetags.humanize"],
        },
    }
]
STATIC_URL = "/static/"
WHITENOISE_USE_FINDERS = True  # The few static files are served from the package, with no collectstatic.
DATA_UPLOAD_MAX_MEMORY_SIZE = 16 * 2**20

AUTH_USER_MODEL = "core.User"
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": "django.contrib.auth.password_validation.MinimumLengthValidator", "OPTIONS": {"min_length": 10}},
    {"NAME": "django.contrib.auth.password_validation.CommonPasswordValidator"},
]
LOGIN_URL = LOGOUT_REDIRECT_URL = "login"
LOGIN_REDIRECT_URL = "overview"
AUTHENTICATION_BACKENDS = ["axes.backends.AxesStandaloneBackend", "django.contrib.auth.backends.ModelBackend"]
AXES_FAILURE_LIMIT = 10
AXES_COOLOFF_TIME = timedelta(minutes=15)
AXES_LOCKOUT_PARAMETERS = [["username", "ip_address"]]  # Behind a proxy, everyone has the same address.
AXES_USERNAME_FORM_FIELD = "username"
AXES_RESET_ON_SUCCESS = AXES_DISABLE_ACCESS_LOG = True
AXES_LOCKOUT_TEMPLATE = "accounts/locked.html"

OIDC_ISSUER = os.environ.get("JUDGECERT_OIDC_ISSUER", "")
if OIDC_ISSUER:
    _oidc = partial(environment.required, because="JUDGECERT_OIDC_ISSUER")
    AUTHENTICATION_BACKENDS.append("core.accounts.sso.SingleSignOn")
    OIDC_RP_CLIENT_ID = _oidc("JUDGECERT_OIDC_CLIENT_ID")
    OIDC_RP_CLIENT_SECRET = _oidc("JUDGECERT_OIDC_CLIENT_SECRET")
    OIDC_OP_AUTHORIZATION_ENDPOINT = _oidc("JUDGECERT_OIDC_AUTHORIZATION_URL")
    OIDC_OP_TOKEN_ENDPOINT = _oidc("JUDGECERT_OIDC_TOKEN_URL")
    OIDC_OP_USER_ENDPOINT = _oidc("JUDGECERT_OIDC_USERINFO_URL")
    OIDC_OP_JWKS_ENDPOINT = _oidc("JUDGECERT_OIDC_JWKS_URL")
    OIDC_ROLES = environment.group_roles("JUDGECERT_OIDC_ROLES")
    OIDC_RP_SCOPES = os.environ.get("JUDGECERT_OIDC_SCOPES", "")
    OIDC_GROUPS_CLAIMS = environment.items("JUDGECERT_OIDC_GROUPS_CLAIM") or ["groups"]
    OIDC_AUTHENTICATE_CLASS, OIDC_CALLBACK_CLASS = "core.accounts.sso.Start", "core.accounts.sso.Callback"
    AXES_WHITELIST_CALLABLE = "core.accounts.sso.is_not_a_password"
    OIDC_RP_SIGN_ALGO, OIDC_USE_PKCE, OIDC_TIMEOUT = "RS256", True, 10
    LOGIN_REDIRECT_URL_FAILURE = "/login?sso=refused"

DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"
TIME_ZONE = "UTC"
USE_I18N = False
FORMAT_MODULE_PATH = "judgecert.formats"

REST_FRAMEWORK = {"DEFAULT_SCHEMA_CLASS": "drf_spectacular.openapi.AutoSchema"}
SPECTACULAR_SETTINGS = {
    "TITLE": "judgecert",
    "VERSION": version("judgecert"),
    "OAS_VERSION": "3.1.0",
    "SCHEMA_PATH_PREFIX": "/api/v1",
    "POSTPROCESSING_HOOKS": [],
}

JSON_LOGS = environment.switch("JUDGECERT_JSON_LOGS")
LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {
        "plain": {"format": "{asctime} {levelname} {name}: {message}", "style": "{"},
        "json": {"class": "core.logs.JSONFormatter"},
    },
    "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": "json" if JSON_LOGS else "plain"}},
    "root": {"handlers": ["stderr"], "level": "WARNING"},
    "loggers": {"django.request": {"level": "ERROR"}},
}
