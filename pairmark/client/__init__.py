"""Pairmark from a script or a training pipeline. It needs a server and a token, and never imports Django."""

from pairmark.client.connection import Refused, Unreachable
from pairmark.client.server import Client
from pairmark.client.study import Study
from pairmark.errors import UserError
from pairmark.wire.comparing import Answer, sentence

__all__ = ["Answer", "Client", "Refused", "Study", "Unreachable", "UserError", "sentence"]
