"""The version that every stored file carries. docs/reference/formats.md lists the formats."""


def format_fault(version: object, newest: int) -> str:
    """Why a file of this version cannot be read, if it cannot.

    Ask before looking at any other field, since a newer format may have changed them all.
    """
    if type(version) is not int or version < 1:
        return f"'format' must be a whole number, such as {newest}"
    if version > newest:
        return f"it is in format {version}, and this redteam reads {newest}. Upgrade redteam."
    return ""
