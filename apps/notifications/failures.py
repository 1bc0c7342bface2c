"""Why an attempt failed. The words are all Assay's own, since a library's or a server's may quote a secret."""

import socket
import ssl

_CAUSES = {
    ssl.SSLCertVerificationError: "Its TLS certificate is not trusted. Renew it, or name its issuer in SSL_CERT_FILE.",
    ssl.SSLError: "TLS could not be agreed with it. Check the scheme and the port.",
    socket.gaierror: "Its host name was not found. Check the address.",
}


class Undelivered(Exception):
    """`final` when another attempt would fare no better. `wait` is the pause that the receiver asked for."""

    def __init__(self, problem: str, *, final: bool = False, wait: int = 0) -> None:
        super().__init__(problem)
        self.problem, self.final, self.wait = problem, final, wait


def too_slow(seconds: float) -> Undelivered:
    return Undelivered(f"It did not answer within {seconds:g} seconds.")


def unreachable(error: BaseException | None) -> Undelivered:
    while error:
        for cause, problem in _CAUSES.items():
            if isinstance(error, cause):
                return Undelivered(problem)
        error = error.__cause__ or error.__context__
    return Undelivered("The connection failed or was cut. Check the address, and that its server is running.")
