"""One SELECT, one signature and one INSERT."""

import json

from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
from django.urls import path
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from benchmarks.bare.models import Product, Receipt

KEY = Ed25519PrivateKey.generate()


class Query(APIView):
    authentication_classes = ()
    permission_classes = ()

    def post(self, request: Request, name: str) -> Response:
        product = Product.objects.get(name=name)
        statement = json.dumps({"product": product.pk, "request": request.data})
        receipt = Receipt.objects.create(statement=statement, signature=KEY.sign(statement.encode()).hex())
        return Response({"status": "success", "data": {"receipt": receipt.pk, "signature": receipt.signature}})


urlpatterns = [path("api/v1/products/<name>/query", Query.as_view())]
