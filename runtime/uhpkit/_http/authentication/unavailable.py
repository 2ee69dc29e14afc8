"""The answer for a token that can be neither accepted nor refused just now."""

from uhpkit_api import errors


class AuthenticationUnavailable(errors.ServerError):
    """The issuer, or the app's own function, gave no answer."""

    code = "uhpkit_authentication_unavailable"
    status = 503

    def __init__(self) -> None:
        super().__init__("The token cannot be checked just now.", retry_after=2)
