"""Reads a model's key from the environment, and nothing else that is kept there.

Whoever configures a model chooses both a variable and the address that its value is sent to.
"""

import os
import re

from apps.core.refusal import Refusal

_RESERVED = re.compile(r"ASSAY_.*|PG(?:SSL)?PASSWORD")
_CONNECTION_STRING = re.compile(r"(?i)://|\b(?:host|dbname|password|pwd)\s*=")


def require_fit_for_key(variable: str) -> None:
    if _RESERVED.fullmatch(variable):
        why = "is one of Assay's own settings"
    elif _CONNECTION_STRING.search(os.environ.get(variable, "")):
        why = "holds a URL or a connection string"
    else:
        return
    message = f"{variable} {why}, so it cannot be sent to a model. Put the key in a variable of its own."
    raise Refusal("invalid_key_env", message, path=("key_env",))


def read_key(variable: str) -> str:
    # Again, since this process may have another environment than the one that saved the model.
    require_fit_for_key(variable)
    key = os.environ.get(variable, "").strip()
    if not re.fullmatch("[!-~]+", key):
        why = "holds a space or a character that no key has" if key else "is not set"
        message = f"{variable} {why}. Set it to the model's key wherever Assay runs, workers included, and restart."
        raise Refusal("model_key_missing", message, status=409)
    return key
