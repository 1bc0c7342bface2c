from django.contrib import admin

from apps.core.admin import site
from apps.products.models import Product
from apps.trust.admin import SignableAdmin


@admin.register(Product, site=site)
class ProductAdmin(SignableAdmin[Product]):
    about = "What agents may read. Define one with `assay apply`; it is served only while signed as it stands."
