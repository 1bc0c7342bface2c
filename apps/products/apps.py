from django.apps import AppConfig


class ProductsConfig(AppConfig):
    name = "apps.products"

    def ready(self) -> None:
        from apps.inbox import kinds as inbox
        from apps.products.drift import DRIFT, STALE_PIN, UNSOUND_ROWS
        from apps.products.kind import ProductKind
        from apps.trust.kinds import register

        register(ProductKind())
        for kind in (DRIFT, UNSOUND_ROWS, STALE_PIN):
            inbox.register(kind)
