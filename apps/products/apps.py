from django.apps import AppConfig


class ProductsConfig(AppConfig):
    name = "apps.products"

    def ready(self) -> None:
        from apps.inbox import kinds as inbox
        from apps.products.drift import DRIFT, UNSOUND_ROWS
        from apps.products.kind import ProductKind
        from apps.trust.kinds import register

        register(ProductKind())
        inbox.register(DRIFT)
        inbox.register(UNSOUND_ROWS)
