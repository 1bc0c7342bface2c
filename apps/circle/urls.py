from django.urls import path

from apps.circle.views import home, signing, turns

urlpatterns = [
    path("", home.home, name="home"),
    path("trust/<kind>/<name>/sign", signing.sign, name="sign"),
    path("turns", turns.turn_list, name="turns"),
    path("turns/<slug:turn>", turns.turn_page, name="turn"),
    path("turns/<slug:turn>/steps/<int:number>", turns.step_page, name="step"),
    path("turns/<slug:turn>/evidence", turns.bundle, name="bundle"),
]
