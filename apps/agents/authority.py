"""What an agent may do at this moment. It is read afresh for each request, so a revocation holds on the next."""

from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

from typing_extensions import TypedDict

from apps.accounts.tokens import token_hash
from apps.agents.profile import Profile
from apps.core.principal import Principal
from apps.core.store import fetch
from apps.ontology.editions import Head

_AGENT = "a.id, a.owner_id, CAST(a.document AS text), a.name, a.digest, a.signed_digest, a.signature_id"
_ONTOLOGY = "o.name, o.revision, o.digest, o.signed_digest, o.signature_id, c.wrapped_url"

# A row to each grant. Joining both kinds at once would give one to each pair of them.
_QUERY = f"""
SELECT {_AGENT}, p.name, p.digest, p.signed_digest, p.signature_id, p.drifted, {_ONTOLOGY}
FROM accounts_apikey k
JOIN agents_agent a ON a.name = k.agent
LEFT JOIN agents_agent_products g ON g.agent_id = a.id
LEFT JOIN products_product p ON p.id = g.product_id
LEFT JOIN ontology_ontology o ON o.id = p.ontology_id
LEFT JOIN warehouse_connection c ON c.id = o.connection_id
WHERE k.token_hash = %s AND k.revoked_at IS NULL
UNION ALL
SELECT {_AGENT}, NULL, NULL, NULL, NULL, NULL, {_ONTOLOGY}
FROM accounts_apikey k
JOIN agents_agent a ON a.name = k.agent
JOIN agents_agent_sql g ON g.agent_id = a.id
JOIN ontology_ontology o ON o.id = g.ontology_id
JOIN warehouse_connection c ON c.id = o.connection_id
WHERE k.token_hash = %s AND k.revoked_at IS NULL
"""


class Part(TypedDict):
    """A line in a bill of materials: a thing, its digest at that moment, and the signature that matched it."""

    kind: str
    name: str
    digest: str | None
    signature: str | None


class Grant(NamedTuple):
    product: Part
    # It differs whenever the product has been edited or signed.
    version: object
    drifted: bool
    ontology: Head
    wrapped_url: str


class SqlGrant(NamedTuple):
    ontology: Head
    wrapped_url: str


@dataclass(frozen=True, slots=True)
class Authority:
    agent_id: int
    owner_id: int | None
    agent: Part
    profile: Profile
    # By product, and by ontology.
    grants: dict[str, Grant]
    sql: dict[str, SqlGrant]

    @property
    def principal(self) -> Principal:
        return Principal("agent", self.agent["name"])


def authority_of(token: str) -> Authority | None:
    rows = fetch(_QUERY, *[token_hash(token)] * 2)
    if not rows:
        return None
    grants, sql = {}, {}
    for row in rows:
        product, drifted, ontology, url = row[7:11], row[11], Head(*row[12:17]), row[17]
        if product[0]:
            grants[product[0]] = Grant(_part("product", *product), product, bool(drifted), ontology, url)
        elif ontology.name:
            sql[ontology.name] = SqlGrant(ontology, url)
    agent_id, owner_id, document, *agent = rows[0][:7]
    return Authority(agent_id, owner_id, _part("agent", *agent), _profile(document), grants, sql)


def _part(kind: str, name: str, digest: str, signed_digest: str, signature: str | None) -> Part:
    return Part(kind=kind, name=name, digest=digest, signature=signature if digest == signed_digest else None)


@lru_cache(maxsize=1024)
def _profile(document: str) -> Profile:
    return Profile.model_validate_json(document)
