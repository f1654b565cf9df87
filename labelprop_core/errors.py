"""The two ways in which a job ends early."""


class LabelPropError(Exception):
    """Something that the user can put right. The message names the file or frame, and the cause."""


class Cancelled(Exception):
    """The job was asked to stop."""
