from django.urls import path
from django.views.generic import RedirectView

from apps.accounts import views

urlpatterns = [
    path("sign-in", views.sign_in, name="sign-in"),
    path("sign-in/<token>", views.sign_in_by_link, name="sign-in-link"),
    path("sign-out", views.sign_out, name="sign-out"),
    path("account", views.account, name="account"),
    path("account/keys", views.create_own_key, name="own-key"),
    # In place of the Django admin's own, which would go round the limit on attempts and leave no evidence.
    path("admin/login/", views.sign_in),
    path("admin/logout/", views.sign_out),
    path("admin/password_change/", RedirectView.as_view(pattern_name="account")),
]
