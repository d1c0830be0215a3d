"""The failures that are told to users in one line."""


class ScdError(Exception):
    """Base of the errors that scd-ray raises on purpose."""


class UsageError(ScdError):
    """The call cannot work as given: a missing input, a wrong setting, a damaged model."""


class DocumentError(ScdError):
    """One document cannot be analysed, and would fail the same way again."""


class StorageError(ScdError):
    """A disk or S3 request failed, and may succeed later."""


class RunError(ScdError):
    """A run broke off."""
