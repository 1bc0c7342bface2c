from django.apps import AppConfig


class ProductsConfig(AppConfig):
    name = "apps.products"

    def ready(self) -> None:
        from apps.products.kind import ProductKind
        from apps.trust.kinds import register

        register(ProductKind())
