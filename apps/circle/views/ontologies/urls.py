from django.urls import path

from apps.circle.views.ontologies import editing, exploring, govern, listing, review, sources

urlpatterns = [
    path("connect", listing.connect, name="connect"),
    path("ontologies", listing.ontology_list, name="ontologies"),
    path("ontologies/<name>", exploring.diagram_page, name="ontology"),
    path("ontologies/<name>/metrics", exploring.metrics_page, name="ontology-metrics"),
    path("ontologies/<name>/glossary", exploring.glossary_page, name="ontology-glossary"),
    path("ontologies/<name>/edit/<slug:kind>", editing.edit, name="ontology-edit"),
    path("ontologies/<name>/review", review.review, name="ontology-review"),
    path("ontologies/<name>/sources", sources.sources, name="ontology-sources"),
    path("ontologies/<name>/sources/catalogue", sources.refresh, name="ontology-refresh"),
    path("ontologies/<name>/sources/files", sources.take_in, name="ontology-import"),
    path("ontologies/<name>/sources/model", sources.suggest, name="ontology-suggest"),
    path("ontologies/<name>/export", sources.export, name="ontology-export"),
    path("ontologies/<name>/govern", govern.govern, name="ontology-govern"),
    path("ontologies/<name>/releases/<int:release>/retire", govern.retire, name="ontology-retire"),
]
