from django.db import models

from apps.core.secrets import WrappedField


class Connection(models.Model):
    name = models.CharField(max_length=64, unique=True)
    engine = models.TextField()
    wrapped_url = WrappedField(editable=False)
    connected_at = models.DateTimeField(auto_now=True)

    def __str__(self) -> str:
        return self.name
