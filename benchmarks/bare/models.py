from django.db import models


class Product(models.Model):
    name = models.TextField(unique=True)

    def __str__(self) -> str:
        return self.name


class Receipt(models.Model):
    statement = models.TextField()
    signature = models.TextField()

    def __str__(self) -> str:
        return f"receipt {self.pk}"
