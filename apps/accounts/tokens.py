"""Keys and sign-in links are long and random, so a plain hash keeps them safe and can be looked up."""

from hashlib import sha256

AGENT_PREFIX = "assay_agent_"
USER_PREFIX = "assay_user_"


def token_hash(token: str) -> str:
    return sha256(token.encode()).hexdigest()
