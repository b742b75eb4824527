"""`manage.py seedbed` on the project in project/."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
from conftest import run

EVERY_ROW_IS_VALID = """
from django.apps import apps
from museum.models import *
for model in apps.get_models():
    for row in model.objects.all():
        row.full_clean()
assert all(isinstance(remark.about, Exhibit) for remark in Remark.objects.all())
assert Sticker.objects.exists() and all(own.on for own in Sticker.objects.all())
assert all(own.photo.width == own.width for own in Exhibit.objects.all())
assert Painting.objects.exists() and not Exhibit.objects.filter(painting__isnull=False, statue__isnull=False)
assert Room.objects.filter(code__regex="^R[0-9]{3}$").values("code").distinct().count() > 10
from django.contrib.auth import authenticate
assert authenticate(username="ann@example.com", password="open sesame").is_superuser
Permit.objects.create()
"""


@pytest.fixture
def project(engine, new_database, tmp_path):
    url, paths = new_database(engine, ""), [str(Path(__file__).parent / "project"), os.environ.get("PYTHONPATH", "")]
    env = {"PROJECT_DATABASE": url, "DJANGO_SETTINGS_MODULE": "settings", "PYTHONPATH": os.pathsep.join(paths)}
    env |= {"SEEDBED_PASSWORD": "open sesame", "PYTHONDONTWRITEBYTECODE": "1"}

    def manage(*arguments, status=0):
        command = [sys.executable, "-m", "django", *arguments]
        done = subprocess.run(command, env=os.environ | env, cwd=tmp_path, capture_output=True, text=True, check=False)
        assert done.returncode == status, done.stderr
        return done.stdout if status in (0, 3) else done.stderr

    manage("migrate", "--run-syncdb")
    manage.count = lambda table: run(url, f"SELECT count(*) FROM {table}")
    manage.run = lambda *statements: run(url, *statements)
    return manage


def test_the_models_accept_every_row(project):
    summary = json.loads(project("seedbed", "--rows", "20", "--seed", "1", "--login", "ann@example.com", "--json"))
    tables = {own["name"]: own for own in summary["tables"]}
    assert (tables["museum_exhibit"]["rows"], tables["museum_room"]["changed"]) == (20, 0)
    assert (tables["museum_permit"]["removed"], tables["museum_permit"]["note"]) == (20, "stamp: The stamp is forged.")
    assert (project.count("museum_loan"), project.count("museum_remark")) == (0, 20)
    project("shell", "-c", EVERY_ROW_IS_VALID)

    project.run("CREATE TABLE ledger (n int)", "INSERT INTO ledger VALUES (1)")
    text = project("seedbed", "--rows", "5", "--replace", "--yes")
    assert project.count("ledger") == 1
    assert "museum.Loan: 5 rows removed again: they need a row of museum.Permit" in text
    assert project.count("museum_exhibit") == 5


@pytest.mark.parametrize("engine", ["postgres"])
def test_what_was_asked_for_stays(project, tmp_path):
    (tmp_path / "seedbed.toml").write_text("tables.museum_exhibit.columns.lender.value = 'Louvre'")
    text = project("seedbed", "--rows", "8", "--rows", "museum_permit=3", status=3)
    assert "museum.Permit: 3 rows left in, and invalid" in text
    assert project.count("museum_exhibit WHERE lender = 'Louvre' AND bought_on IS NULL") == 8


@pytest.mark.parametrize("engine", ["sqlite"])
def test_a_failure_and_a_dry_run_leave_nothing(project, tmp_path):
    assert 'columns.wing = { values = ["N", "S"] }' in project("seedbed", "--print-profile")
    assert "Dry run" in project("seedbed", "--dry-run")
    assert "--rows" in project("seedbed", "--rows", "many", status=2)
    (tmp_path / "seedbed.toml").write_text("after = 'INSERT INTO museum_loan (permit_id) VALUES (NULL)'")
    assert "nothing was written" in project("seedbed", "--rows", "3", status=1)
    assert project.count("museum_room") == 0 and not list(tmp_path.glob("media/*/*"))


def test_a_factory_knows_the_models(project):
    script = """
import seedbed
from django.db import connection
from museum.models import *
factory = seedbed.Factory()
for _ in range(5):
    Room.objects.get(pk=factory.make(connection, "museum_room")["id"]).full_clean()
    assert Remark.objects.get(pk=factory.make(connection, "museum_remark")["id"]).about.room.is_open
"""
    project("shell", "-c", script)
    assert project.count("museum_remark") == 5
