import os
import urllib.parse

import pymysql

pymysql.version_info = (2, 2, 1, "final", 0)
pymysql.install_as_MySQLdb()

at = urllib.parse.urlsplit(os.environ["PROJECT_DATABASE"])
DATABASES = {
    "default": {
        "ENGINE": "django.db.backends." + {"postgres": "postgresql", "sqlite": "sqlite3"}.get(at.scheme, at.scheme),
        "NAME": at.path if at.scheme == "sqlite" else at.path[1:],
        "HOST": at.hostname or "",
        "PORT": at.port,
        "USER": at.username,
        "PASSWORD": at.password or "",
    }
}
INSTALLED_APPS = ["django.contrib.auth", "django.contrib.contenttypes", "museum", "seedbed"]
# The tables are made straight from the models.
MIGRATION_MODULES = {"auth": None, "contenttypes": None}
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"
MEDIA_ROOT, SECRET_KEY, TIME_ZONE = "media", "for tests", "UTC"
