"""One SELECT, one signature and one INSERT; and the same with one UPDATE on the warehouse."""

import json
import os

import psycopg
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
from django.urls import path
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from benchmarks.bare.models import Product, Receipt

KEY = Ed25519PrivateKey.generate()
WAREHOUSE = psycopg.connect(os.environ["WAREHOUSE_URL"], autocommit=True)


class Query(APIView):
    authentication_classes = ()
    permission_classes = ()

    def post(self, request: Request, name: str) -> Response:
        product = Product.objects.get(name=name)
        statement = json.dumps({"product": product.pk, "request": request.data})
        receipt = Receipt.objects.create(statement=statement, signature=KEY.sign(statement.encode()).hex())
        return Response({"status": "success", "data": {"receipt": receipt.pk, "signature": receipt.signature}})


class Update(Query):
    def post(self, request: Request, name: str) -> Response:
        WAREHOUSE.execute("UPDATE item SET list_price = %s WHERE item_id = %s", ["21.00", 2])
        return super().post(request, name)


urlpatterns = [
    path("api/v1/products/<name>/query", Query.as_view()),
    path("api/v1/products/<name>/update", Update.as_view()),
]
