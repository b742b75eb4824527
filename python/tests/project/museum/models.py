import uuid

from django.contrib.contenttypes.fields import GenericForeignKey, GenericRelation
from django.core import validators
from django.core.exceptions import ValidationError
from django.db import models


class Room(models.Model):
    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    wing = models.CharField(max_length=1, choices={"N": "North", "S": "South"})
    code = models.CharField(max_length=6, validators=[validators.RegexValidator(r"^R\d{3}\Z")])
    humidity = models.IntegerField(validators=[validators.MinValueValidator(40), validators.MaxValueValidator(55)])
    is_open = models.BooleanField(default=True)
    tour = models.DurationField()
    seats = models.IntegerField(validators=[validators.StepValueValidator(7)])
    layout = models.JSONField()


class Remark(models.Model):
    kind = models.ForeignKey("contenttypes.ContentType", models.CASCADE)
    number = models.PositiveIntegerField()
    about = GenericForeignKey("kind", "number")


class Exhibit(models.Model):
    title = models.CharField(max_length=60)
    room = models.ForeignKey(Room, models.CASCADE, limit_choices_to={"is_open": True})
    lender = models.CharField(max_length=60, blank=True)
    bought_on = models.DateField(null=True, blank=True)
    photo = models.ImageField(width_field="width")
    width = models.IntegerField(editable=False)
    remarks = GenericRelation(Remark, "number", "kind")

    def clean(self):
        if bool(self.lender) == bool(self.bought_on):
            raise ValidationError("An exhibit is either lent or bought.")


class Painting(Exhibit):
    pass


class Statue(Exhibit):
    pass


class Permit(models.Model):
    stamp = models.CharField(max_length=40)

    def clean(self):
        if self.stamp != "signed by the minister":
            raise ValidationError({"stamp": "The stamp is forged."})


class Loan(models.Model):
    permit = models.ForeignKey(Permit, models.CASCADE)


class Sticker(models.Model):
    sort = models.ForeignKey("contenttypes.ContentType", models.CASCADE)
    target = models.CharField(max_length=40)
    on = GenericForeignKey("sort", "target")
