"""Fields for the shapes that facts have: a list, a table of codes, and a row of several parts."""

import csv
import io
from collections.abc import Iterable, Sequence
from typing import Any

from django import forms


def listed(text: str) -> list[str]:
    """Parted by commas. One that holds a comma is in double quotes."""
    try:
        return [each.strip() for row in csv.reader([text], skipinitialspace=True) for each in row if each.strip()]
    except csv.Error:
        raise forms.ValidationError("Keep this to one short line, with commas between the values.") from None


def unlisted(values: Iterable[str]) -> str:
    def quoted(value: str) -> str:
        csv.writer(text := io.StringIO(), lineterminator="").writerow([value])
        return text.getvalue()

    return ", ".join(map(quoted, values))


def choices(names: Iterable[str], prompt: str) -> list[tuple[str, str]]:
    return [("", prompt), *((name, name) for name in names)]


def prose(label: str, help_text: str = "") -> forms.CharField:
    widget = forms.Textarea({"rows": 2})
    return ProseField(label=label, help_text=help_text, required=False, max_length=10_000, widget=widget)


class ProseField(forms.CharField):
    def to_python(self, value: Any) -> str:
        # A browser sends each line's end as two characters.
        return str(super().to_python(value)).replace("\r\n", "\n")

    def has_changed(self, initial: Any, data: Any) -> bool:
        """As text, since a value need not survive being written out and read back."""
        return self.to_python(self.prepare_value(initial)) != self.to_python(data)


class ListField(ProseField):
    def prepare_value(self, value: Any) -> Any:
        return unlisted(value) if isinstance(value, list) else value

    def clean(self, value: Any) -> list[str]:
        return listed(super().clean(value))


class CodesField(ProseField):
    def prepare_value(self, value: Any) -> Any:
        if not isinstance(value, dict):
            return value
        return "\n".join(f"{code} = {meaning}" if meaning else code for code, meaning in value.items())

    def clean(self, value: Any) -> dict[str, str]:
        codes = {}
        for line in filter(str.strip, super().clean(value).splitlines()):
            code, _, meaning = map(str.strip, f"{line} ".partition(" = "))
            if code in codes:
                raise forms.ValidationError(f"The code {code} is on two lines. Keep one.")
            codes[code] = meaning
        return codes


class RowWidget(forms.MultiWidget):
    def decompress(self, value: Any) -> list[Any]:
        return [None] * len(self.widgets)


class RowField(forms.MultiValueField):
    """Its value is a list of its parts' values, or an empty one where the row is left blank."""

    def __init__(self, label: str, parts: Sequence[forms.Field], *, required: bool = False) -> None:
        for part in parts:
            part.widget.attrs |= {"aria-label": f"{label}: {part.label}", "class": "part"}
        super().__init__(parts, label=label, required=required, widget=RowWidget([part.widget for part in parts]))

    def compress(self, data_list: Any) -> list[str]:
        return list(data_list)
