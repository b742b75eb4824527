"""Revisions, which hold their object as django-modelcluster serialises it."""

import json

from django.core.serializers.json import DjangoJSONEncoder
from django.db import models

from .rows import NewRows


def add_snapshots(new: NewRows) -> None:
    """Fills each required document of a row whose generic key leads to such an object."""
    fields = [own for own in new.open_fields() if isinstance(own, models.JSONField) and not own.has_default()]
    names = [own.attname for own in fields if not own.blank]
    for key in (own for own in new.model._meta.private_fields if hasattr(own, "ct_field") and names):
        for own in new.keys:
            target = getattr(new.row(own).get(), key.name)
            if hasattr(target, "serializable_data"):
                document = json.loads(json.dumps(target.serializable_data(), cls=DjangoJSONEncoder))
                new.row(own).update(**dict.fromkeys(names, document))
