"""The filters of the pages that show writes."""

from django.template import Library

from apps.circle import diff, wording

register = Library()

register.filter("laid_out", diff.lay_out)
register.filter("exactly", diff.value)
register.filter(wording.write_label)
register.filter(wording.door)
