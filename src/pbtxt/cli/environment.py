"""The environment as the user set it, for the programs of theirs that we run."""

import os

BACK_END_VARIABLE = "PROTOCOL_BUFFERS_PYTHON_IMPLEMENTATION"
USERS_ENVIRONMENT = dict(os.environ)
