"""The one error that users are meant to see."""


class TokenglassError(ValueError):
    """Something that the user can put right. The message names the cause and the remedy."""


def require(holds: object, message: str) -> None:
    if not holds:
        raise TokenglassError(message)
