"""Every setting comes from the environment; docs/operating.md lists the variables."""

import os
import secrets
from importlib.metadata import version
from urllib.parse import urlsplit

from core.secret_files import kept
from judgecert import environment
from judgecert.bootstrap import APPS

HOME = environment.home()
SECRET_KEY = environment.secret("JUDGECERT_SECRET_KEY") or kept(HOME / "secret-key", lambda: secrets.token_urlsafe(50))
SIGNING_KEY_FILE = os.environ.get("JUDGECERT_SIGNING_KEY_FILE") or HOME / "signing-key"
DATABASES = {"default": environment.database(environment.secret("DATABASE_URL"), HOME / "judgecert.sqlite3")}
REDIS_URL = environment.url("REDIS_URL", environment.secret("REDIS_URL"), "redis", "rediss")

# `serve` notes its address, so that links printed by other commands point at it.
ADDRESS_FILE = HOME / "address"
PUBLIC_URL = environment.url("JUDGECERT_URL", os.environ.get("JUDGECERT_URL", ""), "http", "https").rstrip("/")
SITE_URL = PUBLIC_URL or (ADDRESS_FILE.read_text() if ADDRESS_FILE.exists() else "http://127.0.0.1:8000")
ALLOWED_HOSTS = ["localhost", "127.0.0.1", "[::1]", urlsplit(SITE_URL).hostname or ""]
CSRF_TRUSTED_ORIGINS = [PUBLIC_URL] if PUBLIC_URL else []
SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = SITE_URL.startswith("https:")
SESSION_COOKIE_NAME = "judgecert_session"

INSTALLED_APPS = [
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.humanize",
    "django.contrib.messages",
    "django.contrib.sessions",
    "django.contrib.staticfiles",
    "django_htmx",
    "core",
    "judges",
    "certification",
    "grants",
]
MIDDLEWARE = [
    "django.middleware.security.SecurityMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "core.http.middleware.content_security_policy",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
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
            "builtins": ["core.http.filters", "django.contrib.humanize.templatetags.humanize"],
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

DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"
TIME_ZONE = "UTC"
USE_I18N = False
DATETIME_FORMAT = "j M Y, H:i e"
DATE_FORMAT = "j M Y"

REST_FRAMEWORK = {"DEFAULT_SCHEMA_CLASS": "drf_spectacular.openapi.AutoSchema"}
SPECTACULAR_SETTINGS = {
    "TITLE": "judgecert",
    "VERSION": version("judgecert"),
    "OAS_VERSION": "3.1.0",
    "SCHEMA_PATH_PREFIX": "/api/v1",
    "POSTPROCESSING_HOOKS": [],
}

LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"plain": {"format": "{asctime} {levelname} {name}: {message}", "style": "{"}},
    "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": "plain"}},
    "root": {"handlers": ["stderr"], "level": "WARNING"},
    "loggers": {"django.request": {"level": "ERROR"}},
}
