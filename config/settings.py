import gc
import hashlib
import os

from config import environment
from pairmark.folders import assets_folder

# Here, so that it holds in every process. At Python's default, looking for garbage takes a sixth of a start.
gc.set_threshold(20_000)

DATA_DIR = environment.data_dir()
SECRET_KEY = environment.secret(DATA_DIR)
DATABASES = {"default": environment.database(DATA_DIR)}
REDIS_URL = os.environ.get("REDIS_URL", "")
DEMO = os.environ.get("PAIRMARK_DEMO") == "1"
DEBUG = False

_public = environment.public_url()
_prefix = _public.path if _public else ""
PUBLIC_ORIGIN = f"{_public.scheme}://{_public.netloc}" if _public else ""
FORCE_SCRIPT_NAME = _prefix or None
ALLOWED_HOSTS = ["localhost", "127.0.0.1", "[::1]", *([_public.hostname or ""] if _public else [])]
CSRF_TRUSTED_ORIGINS = [PUBLIC_ORIGIN] if _public else []
SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = SECURE_SSL_REDIRECT = PUBLIC_ORIGIN.startswith("https:")
SECURE_HSTS_SECONDS = 30 * 24 * 3600 * SECURE_SSL_REDIRECT
# These two ask for HSTS on every subdomain and in browsers' lists, which is for the domain's owner to decide.
SILENCED_SYSTEM_CHECKS = ["security.W005", "security.W021"]
PROXIES = environment.whole_number("PAIRMARK_PROXIES", int(SECURE_SSL_REDIRECT))
SESSION_COOKIE_PATH = CSRF_COOKIE_PATH = LANGUAGE_COOKIE_PATH = _prefix or "/"
# Browsers share cookies between ports, so the demo and a real server need different names.
_site = hashlib.sha256(f"cookie:{SECRET_KEY}".encode()).hexdigest()[:8]
SESSION_COOKIE_NAME = f"pairmark_{_site}"
LANGUAGE_COOKIE_AGE = 365 * 24 * 3600
CSRF_FAILURE_VIEW = "pairmark.web.stale_form"

INSTALLED_APPS = [
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.sessions",
    "django.contrib.messages",
    "django.contrib.staticfiles",
    "django.forms",
    "allauth",
    "allauth.account",
    "allauth.socialaccount",
    "django_htmx",
    "drf_spectacular_sidecar",
    "pairmark",
    "pairmark.accounts",
    "pairmark.jobs",
    "pairmark.llm",
    "studies",
    "rubrics",
    "adjudication",
    "annotation",
    "people",
    "webhooks",
    "judging",
    "comparisons",
    "dashboards",
    "exchange",
    "candidates",
    "config.operations",
]
MIDDLEWARE = [
    "django.middleware.security.SecurityMiddleware",
    "pairmark.web.CompressStatic",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.locale.LocaleMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django_htmx.middleware.HtmxMiddleware",
    "pairmark.web.protect",
    "pairmark.web.Outages",
    "django.contrib.auth.middleware.LoginRequiredMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "allauth.account.middleware.AccountMiddleware",
]
ROOT_URLCONF = "config.urls"
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"

_assets = assets_folder()
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [_assets / "templates"],
        "APP_DIRS": True,
        "OPTIONS": {
            "builtins": ["django.templatetags.i18n", "django.templatetags.static", "pairmark.tags"],
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
                "pairmark.web.site",
                "config.navigation.menus",
            ],
        },
    }
]
FORM_RENDERER = "pairmark.web.FormRenderer"
STATICFILES_DIRS = [_assets / "static"]
# The address changes with the files, so browsers may keep them for good.
STATIC_URL = f"{_prefix}/static/{environment.fingerprint(_assets / 'static')}/"
WHITENOISE_USE_FINDERS = True
WHITENOISE_MAX_AGE = 365 * 24 * 3600

LANGUAGE_CODE = "en"
LANGUAGES = [("en", "English"), ("zh-hans", "简体中文")]
LOCALE_PATHS = [_assets / "locale"]
TIME_ZONE = "UTC"
USE_TZ = True

AUTH_USER_MODEL = "accounts.User"
AUTHENTICATION_BACKENDS = ["allauth.account.auth_backends.AuthenticationBackend"]
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": "django.contrib.auth.password_validation.MinimumLengthValidator"},
    {"NAME": "django.contrib.auth.password_validation.CommonPasswordValidator"},
]
LOGIN_URL = "account_login"
LOGIN_REDIRECT_URL = "home"
ACCOUNT_ADAPTER = "pairmark.accounts.adapter.InvitationOnly"
ACCOUNT_EMAIL_VERIFICATION = "none"
ACCOUNT_LOGIN_METHODS = {"email"}
ACCOUNT_SIGNUP_FIELDS = ["email*", "password1*"]
ACCOUNT_USER_MODEL_USERNAME_FIELD = None
ACCOUNT_SESSION_REMEMBER = True
# A whole lab may share one address, so it is the limit on each account that stops guessing.
ACCOUNT_RATE_LIMITS = {"login": "120/m/ip", "login_failed": "60/m/ip,10/5m/key"}
CACHES = {
    "default": {
        "BACKEND": "django.core.cache.backends.db.DatabaseCache",
        "LOCATION": "cache",
        "OPTIONS": {"MAX_ENTRIES": 100_000},
    }
}

MAIL = bool(_mail := environment.mail())
globals().update(_mail)

_provider = environment.oidc()
OIDC_NAME = _provider["name"] if _provider else ""
INSTALLED_APPS += ["allauth.socialaccount.providers.openid_connect"] if _provider else []
SOCIALACCOUNT_PROVIDERS = {"openid_connect": {"APPS": [_provider]}} if _provider else {}
SOCIALACCOUNT_ADAPTER = "studies.sso.InvitedOnly"
SOCIALACCOUNT_LOGIN_ON_GET = True  # The pages' policy lets no form lead to another site.

REST_FRAMEWORK = {
    "DEFAULT_AUTHENTICATION_CLASSES": [
        "pairmark.accounts.tokens.BearerAuthentication",
        "rest_framework.authentication.SessionAuthentication",
    ],
    "DEFAULT_PERMISSION_CLASSES": ["rest_framework.permissions.IsAuthenticated"],
    "DEFAULT_PARSER_CLASSES": ["pairmark.api.Parser"],
    "DEFAULT_RENDERER_CLASSES": ["pairmark.api.Renderer"],
    "EXCEPTION_HANDLER": "pairmark.api.error_reply",
    "DEFAULT_SCHEMA_CLASS": "drf_spectacular.openapi.AutoSchema",
    "DEFAULT_CONTENT_NEGOTIATION_CLASS": "pairmark.api.AlwaysJson",
}
SPECTACULAR_SETTINGS = {
    "TITLE": "Pairmark",
    "DESCRIPTION": "Send `Authorization: Bearer TOKEN`. Make a token on your account page.",
    "VERSION": "1",
    "OAS_VERSION": "3.1.0",
    "AUTHENTICATION_WHITELIST": [],
    "SECURITY": [{"token": []}],
    "POSTPROCESSING_HOOKS": [],
}
DATA_UPLOAD_MAX_NUMBER_FILES = 900  # Each is held open, and a process often may have only 1,024. More come as a zip.

# Job kinds are stored in rows; these tables let the functions behind them move.
JOB_LEASE_SECONDS = max(1, environment.whole_number("PAIRMARK_JOB_LEASE_SECONDS", 30))

LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"json": {"()": "pairmark.logs.Json"}},
    "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": "json"}},
    "root": {"handlers": ["stderr"], "level": "WARNING"},
    "loggers": {
        "django": {"level": "ERROR", "handlers": []},
        "pairmark": {"level": "INFO" if os.environ.get("PAIRMARK_LOG_LEVEL", "").upper() == "INFO" else "WARNING"},
    },
}
