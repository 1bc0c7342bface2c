"""Signing in and out, and a person's own account."""

from typing import Any

from django.contrib import auth, messages
from django.contrib.auth.decorators import login_not_required
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils.http import url_has_allowed_host_and_scheme
from django.views.decorators.http import require_POST

from apps.accounts import services
from apps.accounts.forms import PasswordForm, SignInForm
from apps.core.pages import Secret, principal_of, show_once


@login_not_required
def sign_in(request: HttpRequest) -> HttpResponse:
    def enter(given: dict[str, Any]) -> HttpResponse:
        auth.login(request, services.use_password(given["name"], given["password"]))
        return _onward(request)

    if request.method == "GET" and request.user.is_authenticated:
        return _onward(request)
    form = SignInForm(request.POST or None)
    return form.submit(enter) or render(request, "accounts/sign_in.html", {"form": form})


@login_not_required
def sign_in_by_link(request: HttpRequest, token: str) -> HttpResponse:
    # Chat apps fetch a link to preview it, so only a POST spends it.
    if request.method != "POST":
        return render(request, "accounts/link.html")
    auth.login(request, services.use_sign_in_link(token))
    return redirect("home")


@login_not_required
@require_POST
def sign_out(request: HttpRequest) -> HttpResponse:
    auth.logout(request)
    return redirect("sign-in")


def account(request: HttpRequest) -> HttpResponse:
    def set_password(given: dict[str, Any]) -> HttpResponse:
        request.user = user = services.set_own_password(principal_of(request), given["password"])
        auth.update_session_auth_hash(request, user)
        messages.success(request, "Your password is set. You are signed out everywhere else.")
        return redirect("account")

    form = PasswordForm(request.POST or None)
    return form.submit(set_password) or render(request, "accounts/account.html", {"form": form})


@require_POST
def create_own_key(request: HttpRequest) -> HttpResponse:
    principal = principal_of(request)
    key = services.create_user_key(principal, principal.name)
    advice = "It acts as you over REST. Keep it in `ASSAY_KEY`, and send it as `Authorization: Bearer $ASSAY_KEY`."
    return show_once(request, Secret("Your new key", key, advice), reverse("account"))


def _onward(request: HttpRequest) -> HttpResponse:
    wanted = request.GET.get("next", "")
    is_ours = wanted.startswith("/") and url_has_allowed_host_and_scheme(wanted, allowed_hosts=None)
    return HttpResponseRedirect(wanted if is_ours else reverse("home"))
