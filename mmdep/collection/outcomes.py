"""The ways in which asking YouTube for something ends without it."""


class Paused(Exception):
    """Nothing can be fetched for now: the quota is spent, YouTube is refusing, or the network is down."""


class Unavailable(Exception):
    """This video is gone for good, or closed to us. The message is a short fixed phrase."""


class Failed(Exception):
    """This video failed for a cause that may pass."""
